//! What can be counted of the kernels' speed without a GPU. `scripts/bench/wgpu-counts` runs these.

use bezel_backend::suite::Operands;
use bezel_backend::{Backend, BlockType, Precision, shortlist};

use super::open;
use super::radv::Radv;
use crate::kernel::{Dialect, Kernel};
use crate::ops::attention::attend_kernel;
use crate::ops::tiles::Tiling;
use crate::weight::Format;
use crate::{Arithmetic, Options};

const DIALECT: Dialect = Dialect {
    arithmetic: Arithmetic::Floats,
    matrices: None,
    subgroups: true,
    half_tiles: true,
    half_cache: true,
    is_checked: false,
};

/// A loop of the assembly, with any loops inside it.
struct Loop<'a>(Vec<&'a str>);

impl<'a> Loop<'a> {
    /// Each runs from a label to the last branch back to it.
    fn all(assembly: &'a str) -> Vec<Self> {
        let lines: Vec<_> = assembly.lines().collect();
        let from_label = |(start, line): (usize, &&str)| {
            let label = line.strip_suffix(':')?;
            let body = &lines[start + 1..];
            let end = body.iter().rposition(|line| line.split_whitespace().nth(1) == Some(label))?;
            Some(Self(body[..=end].iter().copied().filter(|line| !line.ends_with(':')).collect()))
        };
        lines.iter().enumerate().filter_map(from_label).collect()
    }

    fn count(&self, prefix: &str) -> usize {
        self.0.iter().filter(|line| line.trim_start().starts_with(prefix)).count()
    }
}

/// The instructions that a thread of a tile of 64 rows runs for each weight and row, staging included.
fn instructions_a_weight(radv: &Radv, arithmetic: Arithmetic, kind: BlockType) -> f64 {
    // The products of one step of the main loop, the instruction that makes them, and how many each makes.
    let (products, instruction, width) =
        if arithmetic == Arithmetic::Int8 { (2048, "v_dot4", 4) } else { (1024, "v_fma_mix_f32", 1) };
    let format = Format::Codes { scheme: kind.scheme(), half_factors: true };
    let compiled = radv.compile(&Kernel::Tiled { arithmetic, format, rows: 64 }.source(DIALECT)).unwrap();
    assert_eq!(compiled.statistics["Scratch size"], 0, "{arithmetic:?} of {kind:?}");
    let mut loops = Loop::all(&compiled.assembly);
    loops.retain(|body| body.count(instruction) > 0);
    let (main, inner) = (&loops[0], &loops[loops.len() - 1]);
    let rounds = products as f64 / (width * inner.count(instruction)) as f64;
    assert!(loops.len() <= 2 && rounds.fract() == 0.0, "{} loops, {rounds} rounds", loops.len());
    (main.0.len() as f64 + (rounds - 1.0) * inner.0.len() as f64) / products as f64
}

#[test]
#[ignore = "needs RADV"]
fn int8_takes_at_most_half_the_instructions_of_floats() {
    let radv = Radv::open().unwrap();
    println!("| format | instructions a weight in floats | in int8 | ratio |\n| --- | --- | --- | --- |");
    for kind in [BlockType::Q4_0, BlockType::Q8_0, BlockType::Q4K, BlockType::Q6K, BlockType::Iq4Nl] {
        let [floats, int8] =
            [Arithmetic::Floats, Arithmetic::Int8].map(|how| instructions_a_weight(&radv, how, kind));
        println!("| {kind:?} | {floats:.2} | {int8:.2} | {:.2} |", int8 / floats);
        assert!(int8 <= floats / 2.0);
    }
}

#[test]
#[ignore = "needs RADV"]
fn attention_spills_nothing() {
    let radv = Radv::open().unwrap();
    println!("| head | queries | registers | spilled | waves |\n| --- | --- | --- | --- | --- |");
    for head_dim in [64, 72, 128, 256, 512] {
        for queries in [8, 4096] {
            let counts =
                radv.compile(&attend_kernel(queries, head_dim).0.source(DIALECT)).unwrap().statistics;
            let spilled = counts["Spilled VGPRs"] + counts["Spilled SGPRs"];
            println!(
                "| {head_dim} | {queries} | {} | {spilled} | {} |",
                counts["VGPRs"], counts["Subgroups per SIMD"]
            );
            assert_eq!([spilled, counts["Scratch size"]], [0, 0]);
        }
    }
}

#[test]
fn a_short_turn_fills_the_device() {
    println!("| product | rows | workgroups in whole tiles of 64 | as it is cut | rows a tile |");
    println!("| --- | --- | --- | --- | --- |");
    for (name, [outputs, inputs]) in [
        ("E2B's output", [1536, 2048]),
        ("E2B's down", [1536, 6144]),
        ("12B's down", [3840, 15_360]),
        ("31B's down", [5376, 21_504]),
    ] {
        for rows in [17_usize, 64, 512] {
            let tiling = Tiling::dense(rows, [outputs, inputs], 1 << 25);
            let (whole, cut) =
                (rows.div_ceil(64) * outputs / 64, tiling.workgroups.iter().product::<usize>());
            println!("| {name} | {rows} | {whole} | {cut} | {} |", tiling.rows);
            assert!(if rows == 512 { cut == whole } else { cut >= 192 && tiling.rows < 2 * rows });
        }
    }
    // The parts' sums must fit one buffer.
    assert_eq!(Tiling::dense(20, [64, 6144], 3 * 20 * 64).workgroups, [1, 1, 3]);
}

#[test]
fn a_token_reads_back_at_most_8_kb() {
    const VOCABULARY: usize = 262_144;
    let b = open(Precision::Fast, Options::default());
    let logits = Operands::new(1).values(VOCABULARY, 30.0);
    let x = b.upload(&logits, VOCABULARY);
    println!("| candidates | bytes | of the whole row |\n| --- | --- | --- |");
    // Gemma's top-k with its banned ids, and the most that the device finds itself.
    for count in [72, 512] {
        let before = b.monitor().counters().read_back_bytes;
        assert_eq!(b.shortlist(&x, count).unwrap(), [shortlist(&logits, count)]);
        let bytes = b.monitor().counters().read_back_bytes - before;
        println!("| {count} | {bytes} | {} |", 4 * VOCABULARY);
        assert!(bytes <= 8000);
    }
}
