<script lang="ts">
  import { call, messageOf } from '../api';
  import { library } from './library.svelte';

  const TOKENS_PAGE = 'https://huggingface.co/settings/tokens';

  const { focused = false, onsave }: { focused?: boolean; onsave?: () => void } = $props();

  let token = $state('');
  let problem = $state('');

  async function save(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    try {
      await library.after(call('set_hub_token', { token }));
      token = problem = '';
      onsave?.();
    } catch (error) {
      problem = messageOf(error);
    }
  }
</script>

<form onsubmit={save}>
  <input
    class="field"
    type="password"
    aria-label="Hugging Face access token"
    placeholder="hf_…"
    autocomplete="off"
    bind:value={token}
    {@attach (input) => void (focused && input.focus())}
  />
  <button class="button" disabled={!token.trim()}>Save token</button>
  <button class="button quiet" type="button" onclick={() => call('open_link', { url: TOKENS_PAGE })}>
    Get a token
  </button>
  {#if problem}<p class="small" role="alert">{problem}</p>{/if}
</form>

<style>
  form {
    display: flex;
    flex-wrap: wrap;
    gap: 6px;
  }

  input {
    flex: 1;
    min-width: 120px;
  }

  p {
    width: 100%;
    color: var(--danger);
  }
</style>
