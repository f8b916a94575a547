// Covers one monitor with a still of itself, on which a region is dragged. It loads none of the app.

import './snip.css';

import { convertFileSrc, invoke } from '@tauri-apps/api/core';
import { type Area, dragArea, placeOf } from '../pictures/area';

const end = (area: Area | null) => void invoke('end_snip', { area });

const still = Object.assign(new Image(), { alt: 'The screen', draggable: false });
const region = Object.assign(document.createElement('div'), { className: 'region' });
const hint = Object.assign(document.createElement('h1'), {
  textContent: 'Drag a region · Enter takes the whole screen · Esc cancels',
});
const main = document.createElement('main');
main.append(still, region, hint);
document.body.append(main);

dragArea(main, {
  onmove(area) {
    region.style.cssText = area ? placeOf(area) : '';
    hint.hidden = area !== undefined;
  },
  onend: end,
});
addEventListener('keydown', ({ key }) => {
  if (key === 'Escape') end(null);
  if (key === 'Enter') end([0, 0, 1, 1]);
});
addEventListener('contextmenu', (event) => {
  event.preventDefault();
  end(null);
});

still.onload = () => void invoke('show_overlay');
still.onerror = () => end(null);
// The address is new each time, or an earlier still might be shown.
still.src = convertFileSrc(`screen-${Date.now()}-${Math.random()}`, 'attachment');
