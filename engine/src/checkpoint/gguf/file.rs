//! One GGUF file: its keys, and where its tensors are.

use std::path::Path;
use std::sync::Arc;

use super::kinds::Kind;
use super::metadata::Metadata;
use super::reader::Reader;
use crate::checkpoint::source::Source;
use crate::checkpoint::tensors::{Tensor, matrix_shape};
use crate::error::Result;

/// Of keys, and of tensors. No Gemma 4 file has 2,000.
const MOST_ENTRIES: usize = 1 << 16;

pub(super) struct File {
    pub source: Arc<Source>,
    pub metadata: Metadata,
    listing: Vec<Listed>,
    /// Where the header ends.
    pub end: usize,
}

struct Listed {
    name: String,
    /// Outermost first, which is the reverse of the file's order.
    shape: Vec<usize>,
    kind: u32,
    offset: usize,
}

impl File {
    pub fn open(path: &Path) -> Result<Self> {
        let source = Source::open(path)?;
        Self::parse(source.clone()).map_err(|cause| source.error(cause))
    }

    /// The tensors under GGUF's names. They must follow each other with no gap or overlap, as every writer
    /// leaves them, which is what shows up a false type or shape.
    pub fn tensors(&self) -> Result<Vec<Tensor>> {
        self.locate().map_err(|cause| self.source.error(cause))
    }

    fn parse(source: Arc<Source>) -> Result<Self, String> {
        let mut reader = Reader::new(&source.bytes);
        if reader.array() != Ok(*b"GGUF") {
            return Err("this is not a GGUF file, nor a model's folder".into());
        }
        match reader.u32()? {
            2 | 3 => {}
            version if matches!(version.swap_bytes(), 2 | 3) => {
                return Err("this GGUF file is big-endian, which Bezel does not read".into());
            }
            version => return Err(format!("its GGUF version is {version}; Bezel reads 2 and 3")),
        }
        let (tensors, keys) = (reader.size()?, reader.size()?);
        if tensors.max(keys) > MOST_ENTRIES {
            return Err(format!("its header is damaged: it claims {tensors} tensors and {keys} keys"));
        }
        let metadata = Metadata::read(&mut reader, &source.bytes, keys)?;
        let mut listing: Vec<_> =
            (0..tensors).map(|_| Listed::read(&mut reader)).collect::<Result<_, _>>()?;
        listing.sort_by_key(|listed| listed.offset);
        let end = reader.position();
        Ok(Self { source, metadata, listing, end })
    }

    fn locate(&self) -> Result<Vec<Tensor>, String> {
        let alignment = self.metadata.count_or("general.alignment", 32)?;
        if !alignment.is_power_of_two() {
            return Err(format!("its general.alignment cannot be {alignment}"));
        }
        let first = self.end.next_multiple_of(alignment);
        let (mut tensors, mut next) = (Vec::<Tensor>::new(), 0);
        for Listed { name, shape, kind, offset } in &self.listing {
            let kind = Kind::from_number(*kind).map_err(|kind| {
                format!("the tensor {name} has the type {kind}, which Bezel does not read")
            })?;
            if *offset != next {
                let before = tensors.last().map_or("the header", |tensor| &tensor.stored_name);
                return Err(format!("its header is damaged: {name} does not start where {before} ends"));
            }
            let misshapen =
                || format!("the tensor {name} cannot have the shape {shape:?} as {}", kind.name());
            let size = kind.bytes(matrix_shape(shape)).ok_or_else(misshapen)?;
            let data = self.source.bytes.slice(first + offset..size.saturating_add(first + offset));
            let data =
                data.ok_or_else(|| format!("the file ends inside the tensor {name}; it may be cut off"))?;
            tensors.push(Tensor {
                source: self.source.clone(),
                stored_name: name.clone(),
                shape: shape.clone(),
                weights: Ok(kind.weights(matrix_shape(shape), data).map_err(|_| misshapen())?),
                undo: None,
            });
            next = (offset + size).next_multiple_of(alignment);
        }
        Ok(tensors)
    }
}

impl Listed {
    fn read(reader: &mut Reader) -> Result<Self, String> {
        let name = reader.name()?.to_owned();
        let axes = reader.u32()?;
        if axes > 4 {
            return Err(format!("its header is damaged: it gives the tensor {name} {axes} axes"));
        }
        let mut shape: Vec<_> = (0..axes).map(|_| reader.size()).collect::<Result<_, _>>()?;
        shape.reverse();
        Ok(Self { name, shape, kind: reader.u32()?, offset: reader.size()? })
    }
}
