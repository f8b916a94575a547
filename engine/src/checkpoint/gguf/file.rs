//! One GGUF file: its keys, and where its tensors are.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use bezel_backend::FloatType;

use super::kinds::Kind;
use super::metadata::Metadata;
use super::reader::{CUT_OFF, MAX_HEADER_BYTES, Reader};
use crate::checkpoint::model_file::ModelFile;
use crate::checkpoint::tensors::{Tensor, matrix_shape};
use crate::error::{Error, Result, damaged};

/// Of keys, and of tensors. No Gemma 4 file has 2,000.
const MAX_ENTRIES: usize = 1 << 16;

const FIRST_READ: usize = 1 << 16;

/// Early conversions of a drafter keep its clusters, whose ids are integers. They only save work, and no key says
/// how many of them to search, so the drafter scores every token.
const CLUSTERS: &str = "masked_embd_";

pub(super) struct File {
    pub source: Arc<ModelFile>,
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
        let source = ModelFile::open(path)?;
        Self::parse(source.clone()).map_err(|cause| source.error(cause))
    }

    /// The header alone, from the start of a file. It reads at most half as much again.
    pub fn read_header(path: &Path, mut file: impl Read) -> Result<Self> {
        let mut bytes = Vec::new();
        loop {
            let wanted = FIRST_READ.max(bytes.len() / 2);
            let read = file.by_ref().take(wanted as u64).read_to_end(&mut bytes);
            let may_go_on = read.map_err(|error| Error::checkpoint(path, error))? == wanted
                && bytes.len() < MAX_HEADER_BYTES;
            match Self::parse(ModelFile::in_memory(path, bytes.clone())) {
                Err(cause) if cause.starts_with(CUT_OFF) && may_go_on => {}
                parsed => return parsed.map_err(|cause| Error::checkpoint(path, cause)),
            }
        }
    }

    /// The names of its tensors, or the first one whose type cannot be read.
    pub fn readable_names(&self) -> Result<Vec<&str>, String> {
        let needed = self.listing.iter().filter(|listed| !listed.name.starts_with(CLUSTERS));
        needed.map(|listed| listed.kind().map(|_| listed.name.as_str())).collect()
    }

    /// The tensors under GGUF's names. They must follow each other with no gap or overlap, as every writer
    /// leaves them, which is what shows up a false type or shape.
    pub fn tensors(&self) -> Result<Vec<Tensor>> {
        self.locate().map_err(|cause| self.source.error(cause))
    }

    fn parse(source: Arc<ModelFile>) -> Result<Self, String> {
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
        if tensors.max(keys) > MAX_ENTRIES {
            return Err(damaged(format!(
                "its header is damaged: it claims {tensors} tensors and {keys} keys"
            )));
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
        for listed @ Listed { name, shape, offset, .. } in &self.listing {
            let kind = listed.kind()?;
            if *offset != next {
                let before = tensors.last().map_or("the header", |tensor| &tensor.stored_name);
                return Err(damaged(format!(
                    "its header is damaged: {name} does not start where {before} ends"
                )));
            }
            let misshapen =
                || format!("the tensor {name} cannot have the shape {shape:?} as {}", kind.name());
            let size = kind.bytes(matrix_shape(shape)).ok_or_else(misshapen)?;
            let data = self.source.bytes.slice(first + offset..size.saturating_add(first + offset));
            let data = data.ok_or_else(|| {
                damaged(format!("the file ends inside the tensor {name}, and may be cut off"))
            })?;
            tensors.push(Tensor {
                source: self.source.clone(),
                stored_name: name.clone(),
                shape: shape.clone(),
                weights: Ok(kind.weights(matrix_shape(shape), data).map_err(|_| misshapen())?),
                inverse: None,
            });
            next = (offset + size).next_multiple_of(alignment);
        }
        tensors.retain(|tensor| !tensor.stored_name.starts_with(CLUSTERS));
        Ok(tensors)
    }
}

impl Listed {
    fn kind(&self) -> Result<Kind, String> {
        const I32: u32 = 26;
        if self.kind == I32 && self.name.starts_with(CLUSTERS) {
            // Only its size matters.
            return Ok(Kind::Floats(FloatType::F32));
        }
        Kind::from_number(self.kind).map_err(|kind| {
            format!("the tensor {} has the type {kind}, which Bezel does not read", self.name)
        })
    }

    fn read(reader: &mut Reader) -> Result<Self, String> {
        let name = reader.name()?.to_owned();
        let axes = reader.u32()?;
        if axes > 4 {
            return Err(damaged(format!("its header is damaged: it gives the tensor {name} {axes} axes")));
        }
        let mut shape: Vec<_> = (0..axes).map(|_| reader.size()).collect::<Result<_, _>>()?;
        shape.reverse();
        Ok(Self { name, shape, kind: reader.u32()?, offset: reader.size()? })
    }
}
