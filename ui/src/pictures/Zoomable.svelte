<!-- A picture that zooms and pans. With `onregion` a drag chooses a region, and pans only with Shift or the middle button. -->
<script lang="ts">
  import { type Snippet, flushSync } from 'svelte';
  import { type ShownView, urlOf } from '../api';
  import { type Area, areaBetween, dragArea, placeOf } from './area';

  interface Props {
    view: ShownView;
    /** At 1 all of it is in view. */
    zoom?: number;
    onregion?: (area: Area) => void;
    children?: Snippet;
  }

  let { view, zoom = $bindable(1), onregion, children }: Props = $props();

  const STEP = 1.5;
  /** Of the screen's pixels for one of the picture's. */
  const CLOSEST = 8;
  /** A small picture is enlarged to this much, to begin with. */
  const SMALLEST_PX = 480;

  let scroller = $state<HTMLElement>();
  let frame = $state<HTMLElement>();
  let [roomWidth, roomHeight] = $state([0, 0]);
  let region = $state.raw<Area>();

  const fit = $derived(
    Math.min(roomWidth / view.width, roomHeight / view.height, Math.max(1, SMALLEST_PX / view.width)),
  );

  /** The point under the pointer, or else the middle, stays where it is. */
  export function zoomBy(steps: number, pointer?: MouseEvent): void {
    if (!scroller || !frame) return;
    const [room, before] = [scroller.getBoundingClientRect(), frame.getBoundingClientRect()];
    const [x, y] = [
      pointer?.clientX ?? room.x + room.width / 2,
      pointer?.clientY ?? room.y + room.height / 2,
    ];
    zoom = Math.max(1, Math.min(CLOSEST / fit, zoom * STEP ** steps));
    flushSync();
    const after = frame.getBoundingClientRect();
    scroller.scrollBy(
      after.x + ((x - before.x) * after.width) / before.width - x,
      after.y + ((y - before.y) * after.height) / before.height - y,
    );
  }

  export function areaInView(): Area {
    if (!scroller || !frame) return [0, 0, 1, 1];
    const { left, top, right, bottom } = scroller.getBoundingClientRect();
    return areaBetween(frame.getBoundingClientRect(), [left, top], [right, bottom]);
  }

  function onwheel(event: WheelEvent) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoomBy(Math.max(-1, Math.min(1, -event.deltaY / 100)), event);
  }

  function pan(down: PointerEvent) {
    if (onregion && down.button === 0 && !down.shiftKey) return;
    down.preventDefault();
    const panning = new AbortController();
    let last = down;
    const move = (event: PointerEvent) => {
      scroller?.scrollBy(last.clientX - event.clientX, last.clientY - event.clientY);
      last = event;
    };
    addEventListener('pointermove', move, panning);
    for (const type of ['pointerup', 'pointercancel']) addEventListener(type, () => panning.abort(), panning);
  }

  function choose(element: HTMLElement) {
    dragArea(element, { onmove: (area) => (region = area), onend: (area) => onregion?.(area) });
  }
</script>

<div class="room" bind:clientWidth={roomWidth} bind:clientHeight={roomHeight}>
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls and zooms) -->
  <div
    class="zoomable"
    role="group"
    aria-label="The picture"
    tabindex="0"
    style:overflow={zoom > 1 ? 'auto' : 'hidden'}
    bind:this={scroller}
    {onwheel}
    ondblclick={(event) => (zoom > 1 ? (zoom = 1) : zoomBy(2, event))}
  >
    <div
      class="frame"
      style:width="{view.width * fit * zoom}px"
      style:height="{view.height * fit * zoom}px"
      style:cursor={onregion ? 'crosshair' : 'grab'}
      bind:this={frame}
      onpointerdowncapture={pan}
      {@attach choose}
    >
      <img src={urlOf(`${view.address}-fitting`)} alt={view.of.file.name} draggable="false" />
      {#if zoom > 1}<img src={urlOf(`${view.address}-sharp`)} alt="" draggable="false" />{/if}
      {@render children?.()}
      {#if region}<div class="region" style={placeOf(region)}></div>{/if}
    </div>
  </div>
</div>

<style>
  .room {
    position: relative;
    flex: 1;
    min-width: 0;
    min-height: 0;
  }

  .zoomable,
  img {
    position: absolute;
    width: 100%;
    height: 100%;
  }

  .zoomable {
    display: flex;
    outline-offset: -2px;
  }

  .frame {
    position: relative;
    flex: none;
    margin: auto;
    overflow: hidden;
    box-shadow: 0 0 0 1px var(--line-strong);
  }

  .region {
    position: absolute;
    outline: 1px solid #fff;
    box-shadow: 0 0 0 200vmax rgb(0 0 0 / 45%);
  }
</style>
