<!-- Stands in for the library while it is being read, or cannot be. -->
<script lang="ts">
  import Notice from '../components/Notice.svelte';
  import Spinner from '../components/Spinner.svelte';
  import { library } from './library.svelte';
</script>

{#if library.problem}
  <Notice kind="error">
    {library.problem}
    {#snippet actions()}<button class="button" onclick={() => library.refresh()}>Try again</button>{/snippet}
  </Notice>
{:else if !library.loaded}
  <p class="soft" role="status"><Spinner />Looking for models on this computer…</p>
{/if}

<style>
  p {
    display: flex;
    align-items: center;
    justify-content: center;
    gap: 8px;
  }
</style>
