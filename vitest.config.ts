import { svelte } from '@sveltejs/vite-plugin-svelte';
import { defineConfig } from 'vitest/config';

const realWindow = {
  fileParallelism: false,
  testTimeout: 240_000,
  hookTimeout: 240_000,
  expect: { poll: { timeout: 60_000, interval: 100 } },
};

export default defineConfig({
  test: {
    projects: [
      {
        plugins: [svelte()],
        resolve: { conditions: ['browser'] },
        test: { name: 'ui', include: ['ui/**/*.test.ts'], environment: 'jsdom', testTimeout: 60_000 },
      },
      { test: { name: 'e2e', include: ['tests/e2e/*.test.ts'], ...realWindow } },
      { test: { name: 'disks', include: ['tests/e2e/disks/*.test.ts'], ...realWindow } },
      { test: { name: 'servers', include: ['tests/e2e/servers/*.test.ts'], ...realWindow } },
    ],
  },
});
