export const isMac = (): boolean => navigator.platform.startsWith('Mac');

export const isWindows = (): boolean => navigator.platform.startsWith('Win');
