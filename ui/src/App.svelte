<script lang="ts">
  import Toasts from './components/Toasts.svelte';
  import Welcome from './models/Welcome.svelte';
</script>

<main><Welcome /></main>
<Toasts />
