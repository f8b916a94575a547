<!-- The fields of a server's form, from the flat JSON Schema that MCP allows. One that is left alone has its default. -->
<script lang="ts" module>
  export type Values = Record<string, unknown>;
</script>

<script lang="ts">
  import SettingRow from '../components/SettingRow.svelte';

  interface Choices {
    enum?: string[];
    enumNames?: string[];
    oneOf?: { const: string; title?: string }[];
    anyOf?: Choices['oneOf'];
  }

  interface Field extends Choices {
    type: 'string' | 'number' | 'integer' | 'boolean' | 'array';
    title?: string;
    description?: string;
    default?: string | number | boolean | string[];
    format?: string;
    minimum?: number;
    maximum?: number;
    minLength?: number;
    maxLength?: number;
    items?: Choices;
  }

  const { schema, onchange }: { schema: unknown; onchange: (name: string, value: unknown) => void } =
    $props();

  const INPUT_TYPES: Record<string, string> = { email: 'email', uri: 'url', date: 'date' };

  const { properties, required = [] } = $derived(
    schema as { properties: Record<string, Field>; required?: string[] },
  );

  function choicesOf({ enum: values, enumNames, oneOf, anyOf }: Choices): Choices['oneOf'] {
    return oneOf ?? anyOf ?? values?.map((value, index) => ({ const: value, title: enumNames?.[index] }));
  }
</script>

{#each Object.entries(properties) as [name, field] (name)}
  {const common = $derived({ 'aria-label': field.title ?? name, required: required.includes(name) })}
  {const choices = $derived(choicesOf(field.items ?? field))}
  {const isNumber = $derived(field.type === 'number' || field.type === 'integer')}
  <SettingRow name={field.title ?? name} hint={field.description}>
    {#if field.type === 'boolean'}
      <input
        type="checkbox"
        aria-label={field.title ?? name}
        checked={field.default === true}
        onchange={({ currentTarget }) => onchange(name, currentTarget.checked)}
        {@attach (box) => void (common.required && onchange(name, box.checked))}
      />
    {:else if choices}
      <select
        class="field"
        {...common}
        multiple={field.type === 'array'}
        onchange={({ currentTarget: { multiple, selectedOptions, value } }) =>
          onchange(name, multiple ? [...selectedOptions].map((it) => it.value) : value || undefined)}
      >
        {#if field.type !== 'array' && field.default === undefined}<option value=""></option>{/if}
        {#each choices as { const: value, title }, index (index)}
          <option {value} selected={[field.default].flat().includes(value)}>{title ?? value}</option>
        {/each}
      </select>
    {:else}
      <input
        class="field"
        {...common}
        type={isNumber ? 'number' : (INPUT_TYPES[field.format ?? ''] ?? 'text')}
        step={field.type === 'number' ? 'any' : undefined}
        min={field.minimum}
        max={field.maximum}
        minlength={field.minLength}
        maxlength={field.maxLength}
        defaultValue={field.default ?? ''}
        oninput={({ currentTarget: { value } }) =>
          onchange(name, isNumber ? (value ? Number(value) : undefined) : value)}
      />
    {/if}
  </SettingRow>
{/each}

<style>
  .field {
    flex: none;
    width: 220px;
  }
</style>
