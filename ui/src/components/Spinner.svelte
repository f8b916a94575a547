<script lang="ts"></script>

<span aria-hidden="true"></span>

<style>
  span {
    display: inline-block;
    flex: none;
    width: 13px;
    height: 13px;
    border: 2px solid var(--line-strong);
    border-top-color: var(--accent);
    border-radius: 50%;
    /* In steps: without a GPU, every frame is taken from the model. */
    animation: spin 1s steps(8) infinite;
  }

  @keyframes spin {
    to {
      transform: rotate(1turn);
    }
  }
</style>
