use bezel_backend::Backend;
use bezel_backend::scalar::Scalar;
use proptest::prelude::*;

use super::*;
use crate::testing::seeded;

const GREEDY: Sampling = Sampling { temperature: 0.0, top_k: 64, top_p: 0.95 };

impl Logits {
    /// By id, with none banned.
    pub(crate) fn all_logprobs(&self) -> impl Iterator<Item = f32> {
        let (top, logprob) = self.logprobs(0, 1).1[0];
        let shift = logprob - self.capped(self.values[top as usize]);
        self.values.iter().map(move |&value| self.capped(value) + shift)
    }

    /// The largest difference between two rows.
    pub(crate) fn distance(&self, other: &Self) -> f32 {
        self.values.iter().zip(&other.values).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
    }
}

fn shares(logits: &[f32], sampling: Sampling, banned: Vec<u32>) -> Vec<f32> {
    shares_of(logits, Sampler::new(&TokenRules::new(vec![], banned), sampling, 1).unwrap())
}

fn shares_of(logits: &[f32], mut sampler: Sampler) -> Vec<f32> {
    const DRAWS: usize = 20_000;
    let mut shares = vec![0.0; logits.len()];
    for _ in 0..DRAWS {
        let token = sampler.choose(Logits::new(logits.to_vec(), None), 0).unwrap().token;
        shares[token.id() as usize] += 1.0 / DRAWS as f32;
    }
    shares
}

fn assert_shares(got: &[f32], expected: &[f32]) {
    for (got, expected) in got.iter().zip(expected) {
        let allowed = if *expected == 0.0 { 0.0 } else { 0.015 };
        assert!((got - expected).abs() <= allowed, "{got} is not {expected}");
    }
}

#[test]
fn draws_follow_temperature_then_top_k_then_top_p() {
    let logits = [0.1_f32, 0.4, 0.2, 0.3].map(f32::ln);
    let with = |temperature, top_k, top_p| shares(&logits, Sampling { temperature, top_k, top_p }, vec![]);
    assert_shares(&with(1.0, 0, 1.0), &[0.1, 0.4, 0.2, 0.3]);
    assert_shares(&with(0.5, 0, 1.0), &[1.0 / 30.0, 16.0 / 30.0, 4.0 / 30.0, 9.0 / 30.0]);
    assert_shares(&with(1.0, 3, 1.0), &[0.0, 4.0 / 9.0, 2.0 / 9.0, 3.0 / 9.0]);
    assert_shares(&with(1.0, 3, 0.75), &[0.0, 4.0 / 7.0, 0.0, 3.0 / 7.0]);
    assert_shares(&with(1.0, 0, 0.0), &[0.0, 1.0, 0.0, 0.0]);
    assert_shares(&with(1e-40, 0, 1.0), &[0.0, 1.0, 0.0, 0.0]);
}

#[test]
fn min_p_leaves_out_what_is_far_less_likely_than_the_best() {
    let logits = [0.1_f32, 0.4, 0.2, 0.3].map(f32::ln);
    let sampling = Sampling { temperature: 1.0, top_k: 0, top_p: 1.0 };
    let with = |min_p| Sampler::new(&TokenRules::new(vec![], vec![]), sampling, 1).unwrap().with_min_p(min_p);
    assert_shares(&shares_of(&logits, with(0.6).unwrap()), &[0.0, 4.0 / 7.0, 0.0, 3.0 / 7.0]);
    assert_shares(&shares_of(&logits, with(1.0).unwrap()), &[0.0, 1.0, 0.0, 0.0]);
    assert!(with(1.5).is_err() && with(f32::NAN).is_err());
}

#[test]
fn each_penalty_falls_on_its_own_ids() {
    let ids = |penalties, prompt: &[u32], resumed: &[u32]| {
        let sampler = Sampler::new(&TokenRules::new(vec![2], vec![]), GREEDY, 0).unwrap();
        let mut sampler = sampler.with_penalties(penalties).unwrap();
        sampler.begin_after(prompt, resumed).unwrap();
        [(); 4].map(|()| sampler.choose(Logits::new(vec![4.0, 3.0, 2.2, -9.0], None), 0).unwrap().token.id())
    };
    let none = Penalties::default();
    assert_eq!(ids(none, &[0], &[0]), [0, 0, 0, 0]);
    assert_eq!(ids(Penalties { presence: 1.5, ..none }, &[0], &[]), [0, 1, 0, 0]);
    assert_eq!(ids(Penalties { presence: 1.5, ..none }, &[], &[0]), [1, 0, 0, 0]);
    assert_eq!(ids(Penalties { frequency: 0.7, ..none }, &[0], &[]), [0, 0, 1, 0]);
    assert_eq!(ids(Penalties { presence: -14.0, ..none }, &[], &[3]), [3, 3, 3, 3]);
    let halving = Penalties { repetition: 2.0, ..none };
    assert_eq!(ids(halving, &[0, 2], &[])[..2], [1, 2]);
    assert_eq!(ids(halving, &[&[0], &[3; 64][..]].concat(), &[])[..2], [0, 1]);
}

#[test]
fn a_banned_id_is_never_drawn_however_hot() {
    let sampling = Sampling { temperature: 1e30, top_k: 0, top_p: 1.0 };
    assert_shares(&shares(&[900.0, 0.0, 0.0], sampling, vec![0, 77]), &[0.0, 0.5, 0.5]);
}

#[test]
fn a_stop_id_is_never_banned() {
    let rules = TokenRules::new(vec![1], vec![0, 1]);
    let choice = Sampler::new(&rules, GREEDY, 0).unwrap().choose(Logits::new(vec![9.0, 8.0, 1.0], None), 0);
    assert!(rules.is_stop(choice.unwrap().token));
}

#[test]
fn logprobs_are_capped_and_leave_out_banned_ids() {
    let rules = TokenRules::new(vec![], vec![0]);
    let logits = Logits::new(vec![500.0, 0.0, 1e4], Some(2.0));
    let got = Sampler::new(&rules, GREEDY, 0).unwrap().choose(logits, 5).unwrap().logprobs;
    let total = (2_f32.exp() + 1.0).ln();
    assert_eq!(got.iter().map(|(id, _)| *id).collect::<Vec<_>>(), [2, 1]);
    assert!((got[0].1 - (2.0 - total)).abs() < 1e-6 && (got[1].1 + total).abs() < 1e-6);
}

#[test]
fn a_value_that_is_not_finite_is_an_error() {
    let rules = TokenRules::new(vec![], vec![]);
    for bad in [f32::NAN, f32::INFINITY] {
        let choice =
            Sampler::new(&rules, GREEDY, 0).unwrap().choose(Logits::new(vec![1.0, bad], Some(30.0)), 0);
        assert!(matches!(choice, Err(Error::NotFinite)));
    }
}

#[test]
fn impossible_settings_are_refused() {
    let rules = TokenRules::new(vec![], vec![]);
    for (temperature, top_p) in [(-1.0, 1.0), (f32::NAN, 1.0), (1.0, 1.5), (1.0, f32::NAN)] {
        assert!(Sampler::new(&rules, Sampling { temperature, top_k: 0, top_p }, 0).is_err());
    }
}

fn read(values: &[f32], shortlist: Option<usize>) -> Logits {
    Logits::read(&Scalar, &Scalar.upload(values, values.len()), shortlist, Some(30.0)).unwrap().remove(0)
}

#[test]
fn a_shortlist_hides_no_value_that_is_not_finite() {
    for bad in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        let mut sampler = Sampler::new(&TokenRules::new(vec![], vec![]), GREEDY, 0).unwrap();
        let logits = read(&[1.0, 2.0, bad, 3.0], sampler.shortlist(0));
        assert!(matches!(sampler.choose(logits, 0), Err(Error::NotFinite)));
    }
}

#[test]
fn a_shortlist_is_refused_where_the_whole_row_might_choose_otherwise() {
    let sampler = |sampling| Sampler::new(&TokenRules::new(vec![], vec![2]), sampling, 0).unwrap();
    for (mut sampler, logprobs, needed) in [
        (sampler(GREEDY), 1, None),
        (sampler(GREEDY).with_bias(&[(0, 50.0)], 4).unwrap(), 0, None),
        (sampler(Sampling { temperature: 1.0, top_k: 0, top_p: 0.5 }), 0, None),
        (sampler(Sampling { temperature: 1.0, top_k: 2, top_p: 1.0 }), 0, Some(3)),
    ] {
        assert_eq!(sampler.shortlist(logprobs), needed);
        let choice = sampler.choose(read(&[0.0, 1.0, 2.0, 3.0], Some(2)), logprobs);
        assert!(matches!(choice, Err(Error::Internal(_))));
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_shortlist_gives_the_token_of_the_whole_row(
        levels in prop::collection::vec(-6..6_i8, 12..200),
        banned in prop::collection::vec(0..30_u32, 0..10),
        (temperature, top_k, top_p) in (0..3_u8, 1..20_usize, 0.0..1.0_f32),
        (spare, seed) in (0..3_usize, any::<u64>()),
        (presence, frequency, repetition) in (0..3_u8, 0..2_u8, 1..3_u8),
    ) {
        let values: Vec<f32> = levels.into_iter().map(f32::from).collect();
        let (rules, sampling) = (TokenRules::new(vec![], banned), Sampling { temperature: temperature.into(), top_k, top_p });
        let penalties = Penalties { presence: presence.into(), frequency: frequency.into(), repetition: repetition.into() };
        let sampler = || Sampler::new(&rules, sampling, seed).unwrap().with_penalties(penalties).unwrap();
        let (mut whole, mut short) = (sampler(), sampler());
        for _ in 0..8 {
            // A neighbour in the batch may ask for more.
            let count = short.shortlist(0).unwrap() + spare;
            let expected = whole.choose(read(&values, None), 0).unwrap().token;
            prop_assert_eq!(short.choose(read(&values, Some(count)), 0).unwrap().token, expected);
        }
    }

    #[test]
    fn the_best_ids_are_those_of_a_stable_sort(levels in prop::collection::vec(1..20_u8, 1..300), count in 1..40_usize) {
        let values: Vec<f32> = levels.into_iter().map(f32::from).collect();
        let mut sorted: Vec<(u32, f32)> = (0..).zip(values.clone()).collect();
        sorted.sort_by(|a, b| b.1.total_cmp(&a.1));
        sorted.truncate(count);
        prop_assert_eq!(Logits::new(values, None).best(count), sorted);
    }
}
