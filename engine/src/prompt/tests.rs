use std::sync::Arc;

use proptest::prelude::*;
use serde_json::json;

use super::template::Template;
use super::*;
use crate::checkpoint::TemplateSource;
use crate::models::ModelSpec;
use crate::testing::{checkpoint, media, painted, seeded};
use crate::{Message, Part, Request, Role};

fn builder(name: &str) -> PromptBuilder {
    PromptBuilder::new(Arc::new(ModelSpec::new(checkpoint(name)).unwrap())).unwrap()
}

fn build(builder: &PromptBuilder, messages: &[Message]) -> Prompt {
    builder.build(&Request::new(messages.to_vec())).unwrap()
}

fn controls(builder: &PromptBuilder, prompt: &Prompt) -> Vec<u32> {
    prompt.ids.iter().copied().filter(|&id| builder.vocabulary.is_control(id)).collect()
}

#[test]
fn text_that_spells_a_control_token_is_text() {
    let builder = builder("edge");
    let conversation = |first: &str, second: &str| {
        let halves = [first, second].map(|text| Part::Text(text.into())).into();
        [Message::system(format!("{first}{second}")), Message::new(Role::User, halves)]
    };
    let harmless = controls(&builder, &build(&builder, &conversation("a", "b")));
    for control in builder.vocabulary.control_texts() {
        for cut in [1, control.len()] {
            let prompt = build(&builder, &conversation(&control[..cut], &control[cut..]));
            assert_eq!(controls(&builder, &prompt), harmless, "{control}");
            assert_eq!(builder.vocabulary.decode(&prompt.ids).matches(control).count(), 2);
        }
    }
}

#[test]
fn a_template_that_expects_a_string_is_given_one() {
    let mut checkpoint = checkpoint("edge");
    checkpoint.chat_template.as_mut().unwrap().text =
        "{% for message in messages %}[{{ message.content | trim }}]{% endfor %}".into();
    let builder = PromptBuilder::new(Arc::new(ModelSpec::new(checkpoint).unwrap())).unwrap();
    let in_parts = |role| Message::new(role, [" One. ", "<bos>"].map(|text| Part::Text(text.into())).into());
    let prompt = build(&builder, &[Role::System, Role::User, Role::Assistant].map(in_parts));
    assert_eq!(builder.vocabulary.decode(&prompt.ids), "[One. <bos>][One.<bos>][One.<bos>]");
}

#[test]
fn a_spelled_placeholder_does_not_take_an_attachment() {
    let builder = builder("edge");
    let parts = vec![Part::Text("<|image|> and".into()), Part::Attachment(media("red-top.png"))];
    let prompt = build(&builder, &[Message::new(Role::User, parts)]);
    let before = builder.vocabulary.decode(&prompt.ids[..prompt.blocks[0].positions.start]);
    assert_eq!((prompt.blocks.len(), before.as_str()), (1, "user\n<|image|> and"));
}

#[test]
fn the_template_still_strips_earlier_thoughts() {
    let builder = builder("edge");
    let ids = |answer| {
        build(&builder, &[Message::user("Hi", []), Message::assistant(answer), Message::user("?", [])]).ids
    };
    assert_eq!(ids("<|channel>thought\nHm.<channel|> Yes.<turn|>"), ids("Yes.<turn|>"));
    assert!(builder.vocabulary.decode(&ids("Yes.<turn|>")).contains("Yes.<turn|>"));
}

/// What the tokenizer alone makes of the rendered prompt, as in transformers.
fn assert_tokenised_as_whole(builder: &PromptBuilder, tokenizer: &tokenizers::Tokenizer, text: &str) {
    let rendered = format!("<bos><|turn>user\n{}<turn|>\n<|turn>model\n", text.trim());
    let ids = build(builder, &[Message::user(text, [])]).ids;
    assert!(ids == tokenizer.encode_fast(rendered, false).unwrap().get_ids(), "{:.60?}", text);
    assert_eq!(ids.iter().filter(|&&id| Some(id) == builder.vocabulary.control("<bos>")).count(), 1);
}

#[test]
fn trimming_and_merges_are_unchanged() {
    let (builder, tokenizer) = (builder("edge"), checkpoint("edge").tokenizer().unwrap());
    for newlines in 1..=40 {
        assert_tokenised_as_whole(&builder, &tokenizer, &format!("a{}b", "\n".repeat(newlines)));
    }
    assert_tokenised_as_whole(&builder, &tokenizer, &"theshape".repeat(25_000));
    proptest!(seeded(100), |(text in "[ \n\t<>|a-e🎉語\u{f0000}]{0,30}")| {
        assert_tokenised_as_whole(&builder, &tokenizer, &text);
    });
}

#[test]
fn all_of_65_seconds_is_heard_in_pieces_after_one_question() {
    let (builder, samples) = (builder("edge"), vec![0.1; 65 * 16_000]);
    let talk = Attachment::from_bytes("talk.wav", crate::testing::wav(&samples)).unwrap();
    let prompt = build(&builder, &[Message::user("Which word?", [talk])]);
    let heard = prompt.blocks.iter().flat_map(|block| match &block.source.extent {
        Extent::Samples(range) if range.len() <= 30 * 16_000 => range.clone(),
        other => panic!("{other:?}"),
    });
    assert!(heard.eq(0..samples.len()) && prompt.blocks.len() == 3);
    // Each piece is rounded up to whole tokens.
    let tokens: usize = prompt.blocks.iter().map(|block| block.positions.len()).sum();
    assert!((65 * 25..65 * 25 + 3).contains(&tokens), "{tokens}");
    assert_eq!(builder.vocabulary.decode(&prompt.ids).matches("Which word?").count(), 1);
}

#[test]
fn a_picture_takes_tokens_by_its_shape_and_always_some() {
    let builder = builder("edge");
    for (size, tokens) in
        [([100, 100], 64), ([320, 180], 66), ([1, 1], 64), ([512, 6], 70), ([1, 10_000], 70)]
    {
        let prompt = build(&builder, &[Message::user("", [painted(size[0], size[1], |_, _| [9; 3])])]);
        assert_eq!((prompt.blocks[0].positions.len(), prompt.blocks[0].two_way), (tokens, false), "{size:?}");
    }
}

#[test]
fn no_chunk_ends_inside_a_two_way_block() {
    let source = Source { attachment: media("red-top.png"), extent: Extent::Samples(0..1) };
    let blocks = prop::collection::vec((0..9_usize, 1..30_usize, any::<bool>()), 0..4);
    proptest!(seeded(200), |(blocks in blocks, size in 1..40_usize)| {
        let mut prompt = Prompt::default();
        for (gap, tokens, two_way) in blocks {
            prompt.ids.extend(vec![1; gap]);
            prompt.push_block(2, tokens, source.clone(), two_way);
        }
        let mut start = 0;
        while start < prompt.ids.len() {
            let end = prompt.chunk_end(start, size);
            let mut two_way = prompt.blocks.iter().filter(|block| block.two_way);
            prop_assert!(start < end && !two_way.clone().any(|block| block.is_cut_at(end)));
            prop_assert!(end - start <= size || two_way.any(|block| block.positions == (start..end)));
            start = end;
        }
    });
}

fn render(text: &str) -> crate::error::Result<String> {
    let variables = json!({
        "m": [{ "role": "user", "content": " a<x>b " }, { "role": "model", "content": [{ "type": "image" }] }],
        "d": { "b": 1, "A": true, "c": null },
    });
    Template::new(&TemplateSource { file: "chat_template.jinja".into(), text: text.into() })?
        .render(&variables)
}

/// The right-hand sides are Jinja2's, with `trim_blocks` and `lstrip_blocks`.
#[test]
fn what_googles_templates_use_renders_as_in_jinja2() {
    for (template, expected) in [
        (
            "{% set n = namespace(a=None, i=-1) %}{% for x in m %}{% set n.i = loop.index0 %}{% endfor %}{{ n.i }}",
            "1",
        ),
        (
            "{% macro f(a, quote=True) %}{{ a ~ ('!' if quote else '') }}{% endmacro %}{{ f(1) }}{{ f(2, quote=False) }}",
            "1!2",
        ),
        ("{% macro f(n) %}{{ n }}{{ f(n - 1) if n }}{% endmacro %}{{ f(2) | trim }}", "210"),
        ("{% set c %} a {{ 1 }} {% endset %}[{{ c }}]{{ 'y' if c | trim | length > 0 }}", "[ a 1 ]y"),
        (
            "{{ m[0].get('role') }} {{ m[0].get('no') or 'none' }} {{ 'y' if m[0].get('no') is none }}",
            "user none y",
        ),
        ("{{ m[0]['content'].split('<x>')[1] }}|{{ m[0]['content'] | trim + ' ' }}|", "b |a<x>b |"),
        ("{{ 'y' if '<x>' in m[0].content and m[1].role in ['a', 'model'] }}", "y"),
        (
            "{% for x in m %}{{ 's' if x.content is string else 'l' if x.content is sequence }}{% endfor %}",
            "sl",
        ),
        ("{{ 'y' if d is mapping and d.A is boolean and d.c is none and d.z is not defined }}", "y"),
        ("{% for k, v in d | dictsort %}{{ k }}{% if not loop.last %},{% endif %}{% endfor %}", "A,b,c"),
        ("{{ tools | default('t') }}{{ '' | default('u', true) }}{{ 'n' if not tools }}", "tun"),
        ("{{ ['a', 'b'] | map('upper') | list | length }}{{ m[1:][0].role | upper }}", "2MODEL"),
        (
            "{% for i in range(1, m | length) %}{{ i }}{% endfor %}{% for i in range(2, 2) %}x{% endfor %}",
            "1",
        ),
        (
            "{% if true %}\n  {{- 'a\\n' }}\n\n    {%- endif %}\n  {% if true %}\nb\n  {% endif %}\n{#- c -#}\n",
            "a\nb\n",
        ),
        ("{% if false %}{% elif true %}{% else %}x{% endif %}{{ \"a\" \"b\" }}{{ '<&>' }}", "ab<&>"),
        ("[{{ '\u{1f}\u{a0}a\u{3000}' | trim }}]", "[a]"),
    ] {
        assert_eq!(render(template).unwrap(), expected, "{template}");
    }
}

#[test]
fn a_template_that_fails_is_named() {
    for (template, cause) in
        [("{{ raise_exception('no ' 'tools') }}", "no tools"), ("{% if %}", "syntax error")]
    {
        let message = render(template).unwrap_err().to_string();
        assert!(message.starts_with("chat_template.jinja: ") && message.contains(cause), "{message}");
    }
}
