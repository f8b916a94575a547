<!-- A picture that shrinks to fit its place. -->
<script lang="ts">
  import { type Attached, addressOf } from '../api';

  const { attached }: { attached: Attached } = $props();
</script>

<img src={addressOf(attached.file, 'large')} alt={attached.name} draggable="false" />

<style>
  img {
    max-width: 100%;
    min-height: 0;
    object-fit: contain;
    filter: drop-shadow(0 0 1px var(--text-soft));
  }
</style>
