import './styles/tokens.css';
import './styles/base.css';
import './styles/controls.css';

import { mount } from 'svelte';
import { connect } from './api';
import App from './App.svelte';

void connect().then(() => mount(App, { target: document.body }));
