import { expect, test } from 'vitest';
import { clock, lapse, period, roughly } from './words';

test('periods follow the calendar', () => {
  const now = new Date(2026, 2, 1, 0, 5);
  const at = (month: number, day: number, hour = 0) => period(+new Date(2026, month, day, hour), now);
  expect([at(2, 1), at(1, 28, 23), at(1, 27, 23), at(1, 22), at(1, 21), at(0, 2)]).toEqual([
    'Today',
    'Yesterday',
    'Previous 7 days',
    'Previous 7 days',
    'Previous 30 days',
    'January 2026',
  ]);
});

test('durations round without a 60th second', () => {
  expect([clock(59.7), clock(5), lapse(300), lapse(1000), lapse(119_700)]).toEqual([
    '1:00',
    '0:05',
    'a moment',
    '1 second',
    '2 min 0 s',
  ]);
});

test('an estimate is no more exact than it can be', () => {
  expect([6, 43, 58, 170, 3400, 5500, 9000].map(roughly)).toEqual(
    ['5 seconds', '45 seconds', '1 minute', '3 minutes', '55 minutes', '1.5 hours', '2.5 hours'].map(
      (it) => `about ${it}`,
    ),
  );
});
