//! What the formats of workbooks have in common.

use std::collections::HashMap;

use anydoc::model::{Block, inlines_to_plain_text};

use super::render::Renderer;
use crate::decoders::structured::Writer;
use crate::decoders::structured::markdown::{self, one_line};
use crate::error::Cause;

#[derive(Default)]
pub(super) struct Sheet {
    pub name: String,
    pub is_hidden: bool,
    pub has_hidden_rows: bool,
    pub has_hidden_columns: bool,
    pub rows: Vec<Vec<String>>,
    /// Comments and text boxes.
    pub remarks: Vec<String>,
    pub figures: usize,
}

/// Gives each sheet its table. anydoc skips empty sheets, and names none if there is only one.
pub(super) fn fill(sheets: &mut Vec<Sheet>, blocks: Vec<Block>) {
    let indices: HashMap<String, usize> = sheets.iter().map(|sheet| one_line(&sheet.name)).zip(0..).collect();
    let (mut name, mut index) = (String::new(), sheets.iter().position(|sheet| !sheet.is_hidden));
    for block in blocks {
        match block {
            Block::Heading { content, .. } => {
                name = one_line(&inlines_to_plain_text(&content));
                index = indices.get(&name).copied();
            }
            Block::Table(table) => {
                let rows = Renderer::default().cells(&table);
                match index.map(|index| &mut sheets[index]).filter(|sheet| sheet.rows.is_empty()) {
                    Some(sheet) => sheet.rows = rows,
                    None => sheets.push(Sheet { name: name.clone(), rows, ..Sheet::default() }),
                }
            }
            _ => {}
        }
    }
}

pub(super) fn write(sheets: &[Sheet], writer: &mut Writer) -> Result<(), Cause> {
    for sheet in sheets.iter().filter(|sheet| !sheet.is_hidden) {
        let table = markdown::table(&sheet.rows);
        writer.leave_out_figures(sheet.figures);
        if !table.is_empty() || !sheet.remarks.is_empty() {
            writer.begin_section(&format!("Sheet {}", quoted(&sheet.name)));
            writer.text(&table)?;
            writer.text(&sheet.remarks.join("\n"))?;
        }
    }
    let names = |has: fn(&Sheet) -> bool| -> Vec<String> {
        sheets.iter().filter(|sheet| has(sheet)).map(|sheet| quoted(&sheet.name)).collect()
    };
    writer.leave_out("the hidden sheet", "the hidden sheets", &names(|it| it.is_hidden));
    let with_rows = names(|it| it.has_hidden_rows && !it.is_hidden);
    writer.leave_out("the hidden rows of sheet", "the hidden rows of sheets", &with_rows);
    let with_columns = names(|it| it.has_hidden_columns && !it.is_hidden);
    writer.leave_out("the hidden columns of sheet", "the hidden columns of sheets", &with_columns);
    Ok(())
}

fn quoted(name: &str) -> String {
    if name.is_empty() { "1".into() } else { format!("\"{}\"", one_line(name)) }
}

/// Such as "B3", counting from zero.
pub(super) fn cell_name(row: usize, column: usize) -> String {
    let letters = anydoc::model::MarkerKind::UpperAlpha.ordinal((column as u64).saturating_add(1));
    format!("{letters}{}", row.saturating_add(1))
}
