// Compiles only while today's commands, results and events hold all that the release's did. This covers the
// states that a replay cannot reach, such as a download that waits.

import type * as Now from '../../ui/src/api/bindings';
import type * as Then from '../fixtures/released/0.1.0/bindings';

/** The paths of what `N` has lost of `T`. An object may gain fields, and a union members, but not null. */
type Lost<N, T, Path extends string> =
  | (null extends N ? (null extends T ? never : `${Path} may be null`) : never)
  | (T extends (infer Item)[]
      ? Lost<Extract<N, unknown[]>[number], Item, `${Path}[]`>
      : T extends object
        ? LostFields<Extract<N, object & Tag<T>>, T, Path>
        : T extends N
          ? never
          : Path);

type Tag<T> = Pick<T, keyof T & ('type' | 'kind')>;

type LostFields<N, T, Path extends string> = {
  [Key in keyof T & string]: [Having<N, Key>] extends [never]
    ? `${Path}.${Key}`
    : Lost<Having<N, Key>[Key], T[Key], `${Path}.${Key}`>;
}[keyof T & string];

type Having<N, Key extends string> = Extract<N, Record<Key, unknown>>;

type Nothing<Paths extends never> = Paths;

export type Commands = Nothing<Lost<Now.Commands, Then.Commands, 'commands'>>;
export type Events = Nothing<Lost<Now.AppEvent, Then.AppEvent, 'events'>>;
