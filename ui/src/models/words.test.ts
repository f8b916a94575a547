import { expect, test } from 'vitest';
import { duration, size } from './words';

test('a size never rounds up out of its unit', () => {
  const sizes = [0, 999_400, 999_600, 9_960_000, 513e6, 999.6e6, 4.34e9];
  expect(sizes.map(size)).toEqual(['0 kB', '999 kB', '1.0 MB', '10 MB', '513 MB', '1.0 GB', '4.3 GB']);
});

test('nor does a duration', () => {
  expect([59, 60, 3599, 7500].map(duration)).toEqual(['59 s', '1 min', '1 h 0 min', '2 h 5 min']);
});
