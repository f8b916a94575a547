<!-- Why an answer ended, unless the model simply finished it, and what to do about it. -->
<script lang="ts">
  import type { Answer, Message } from '../api';
  import Notice from '../components/Notice.svelte';
  import StepButtons from '../components/StepButtons.svelte';
  import { nextSteps } from '../nextSteps';
  import type { Conversation } from '../state/conversation.svelte';
  import { sentence } from '../words';
  import { isBlank } from './parts';

  const { conversation, message, answer }: { conversation: Conversation; message: Message; answer: Answer } =
    $props();

  const wordless = $derived(!message.text.trim());

  const reason = $derived.by(() => {
    switch (answer.ending) {
      case 'length':
        return wordless && answer.thought
          ? 'Thinking used the whole token limit.'
          : 'The answer reached the token limit.';
      case 'stopped':
        return wordless ? 'You stopped this before the answer began.' : 'You stopped this answer.';
      case 'interrupted':
        return 'Bezel closed before this answer was finished.';
      case 'failed':
        return sentence(`The answer failed: ${answer.error}`);
      default:
        return wordless ? 'The model ended its turn without a word.' : undefined;
    }
  });

  const resumable = $derived(answer.ending !== 'finished' && message.parts.some((part) => !isBlank(part)));
  const isLast = $derived(conversation.last?.id === message.id);
</script>

{#snippet steps()}
  <StepButtons steps={nextSteps(answer.errorCode)} />
  <button
    class="button"
    onclick={() => conversation.answerAgain(resumable ? 'resume' : 'regenerate', message)}
  >
    {resumable ? 'Continue' : 'Try again'}
  </button>
{/snippet}

{#if reason}
  <div class="ending">
    {#if isLast}
      <Notice kind={answer.ending === 'failed' ? 'error' : 'info'} actions={steps}>{reason}</Notice>
    {:else}
      <p class="soft selectable">{reason}</p>
    {/if}
  </div>
{/if}

<style>
  .ending {
    margin-top: 8px;
  }

  p {
    font-style: italic;
  }
</style>
