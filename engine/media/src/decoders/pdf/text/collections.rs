//! Characters for an embedded Chinese, Japanese or Korean font that has no `ToUnicode` map. Its glyphs are
//! numbered as in one of Adobe's collections, whose characters are known.

use std::collections::HashMap;

use hayro::hayro_interpret::font::Glyph;
use hayro::hayro_interpret::hayro_cmap::{BfString, CMap, CMapName, CidFamily, load_embedded};
use hayro::hayro_syntax::object::{self, Array, Dict, Name};
use hayro::hayro_syntax::page::Page;

pub(super) struct Collections<'a> {
    fonts: Dict<'a>,
    /// By the font's name: from its codes to the collection's numbers, and from those to characters.
    maps: HashMap<String, Option<(CMap, CMap)>>,
}

impl<'a> Collections<'a> {
    pub fn of(page: &Page<'a>) -> Self {
        Self { fonts: page.resources().fonts.clone(), maps: HashMap::new() }
    }

    pub fn look_up(&mut self, glyph: &Glyph) -> Option<BfString> {
        let Glyph::Outline(glyph) = glyph else { return None };
        let name = glyph.font_data()?.postscript_name?;
        let maps = self.maps.entry(name).or_insert_with_key(|name| {
            let is_named = |font: &Dict| {
                font.get::<Name>("BaseFont").is_some_and(|base| base.as_str().ends_with(name.as_str()))
            };
            let fonts = self.fonts.keys().filter_map(|key| self.fonts.get::<Dict>(key));
            fonts.filter(is_named).find_map(|font| maps(&font))
        });
        let (numbers, characters) = maps.as_ref()?;
        characters.lookup_bf_string((1..=4).find_map(|len| numbers.lookup_cid_code(glyph.char_code(), len))?)
    }
}

fn maps(font: &Dict) -> Option<(CMap, CMap)> {
    let load = |name: CMapName| match name {
        CMapName::IdentityH | CMapName::IdentityV => Some(CMap::identity_h()),
        name => CMap::parse(load_embedded(name)?, load_embedded),
    };
    let system: Dict = font.get::<Array>("DescendantFonts")?.iter::<Dict>().next()?.get("CIDSystemInfo")?;
    let (registry, ordering) =
        (system.get::<object::String>("Registry")?, system.get::<object::String>("Ordering")?);
    let characters = load(CidFamily::from_registry_ordering(&registry, &ordering).ucs2_cmap()?)?;
    Some((load(CMapName::from_bytes(&font.get::<Name>("Encoding")?))?, characters))
}
