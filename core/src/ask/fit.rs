//! What the model is shown of a long conversation: its system messages, its last turn, and as many whole
//! turns as fit between.

use bezel_engine::{Engine, Request, Role};

use super::{Conversation, Overflow, Preset, Refusal, assemble};

pub(crate) struct Fitted {
    pub request: Request,
    /// The length of its prompt. It is over the context if the last turn alone is.
    pub tokens: usize,
    /// How many of the first turns are left out, [`Conversation::earlier_turns`] among them.
    pub dropped_turns: usize,
}

pub(crate) fn fit(conversation: &Conversation, preset: &Preset, engine: &Engine) -> Result<Fitted, Refusal> {
    let messages = &conversation.messages;
    let system_messages = messages.iter().take_while(|message| message.role() == Role::System).count();
    let mut turn_starts = vec![system_messages];
    turn_starts.extend((system_messages + 1..messages.len()).filter(|&at| messages[at].role() == Role::User));
    let loaded_turns = turn_starts.len() - 1;
    let past_turns = conversation.earlier_turns + loaded_turns;

    let keeping = |kept: usize| -> Result<Fitted, Refusal> {
        let shown = [&messages[..system_messages], &messages[turn_starts[loaded_turns - kept]..]].concat();
        let request = assemble(&shown, conversation, preset, engine)?;
        Ok(Fitted { tokens: engine.count_tokens(&request)?, request, dropped_turns: past_turns - kept })
    };
    let context = engine.info().context;
    let fits = |fitted: &Fitted| fitted.tokens + fitted.request.answer_room(context) <= context;
    let if_it_fits = |kept: usize| match keeping(kept) {
        Ok(fitted) => Ok(Some(fitted).filter(fits)),
        Err(Refusal::FarTooLong { .. }) => Ok(None),
        Err(refusal) => Err(refusal),
    };

    if loaded_turns > 0
        && conversation.earlier_turns == 0
        && let Some(whole) = if_it_fits(loaded_turns)?
    {
        return Ok(whole);
    }
    let (mut fitting, mut most) = (0, loaded_turns);
    while fitting < most {
        let middle = (fitting + most).div_ceil(2);
        match if_it_fits(middle)? {
            Some(_) => fitting = middle,
            None => most = middle - 1,
        }
    }
    keeping(turns_to_keep(fitting, past_turns))
}

/// How many more tokens its last question could take, with room left for the answer.
pub(crate) fn spare_tokens(
    conversation: &Conversation,
    preset: &Preset,
    engine: &Engine,
) -> Result<usize, Refusal> {
    let messages = &conversation.messages;
    let first_needed = match preset.overflow {
        Overflow::Refuse => 0,
        Overflow::DropOldestTurns => {
            messages.iter().rposition(|message| message.role() == Role::User).unwrap_or(0)
        }
    };
    let request = assemble(&messages[first_needed..], conversation, preset, engine)?;
    let context = engine.info().context;
    Ok(context.saturating_sub(engine.count_tokens(&request)? + request.answer_room(context)))
}

/// Up to a quarter fewer than fit, so that the cut stays put for several turns. Each time it moves, the model
/// must read the whole context again.
pub(super) fn turns_to_keep(fitting: usize, total: usize) -> usize {
    let stride = 1 << (fitting / 4).max(1).ilog2();
    total - (total - fitting).next_multiple_of(stride)
}
