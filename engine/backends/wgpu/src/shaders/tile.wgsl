// What the products for many rows share. A workgroup takes a tile of `ROWS` rows and 64 outputs.
//
// With experts, the third dimension of the dispatch is the expert, and `routes` has a list for each:
// a count, then the rows of `out` that chose it. Without, it is a part of the inputs. Each part's
// sums go below those of the last, for `sum_parts.wgsl`.

struct Tile {
    expert: u32,
    part: u32,
    first_row: u32,
    // Of the whole product, or of the expert's list.
    rows: u32,
    first_col: u32,
    first_block: u32,
    end_block: u32,
}

fn tile_of(group: vec3<u32>) -> Tile {
    if p.routes.x != NONE {
        let expert = p.first_expert + group.z;
        return Tile(expert, 0u, group.x * ROWS, routes[row_start(p.routes, expert)], group.y * 64u, 0u, blocks());
    }
    let first_block = group.z * p.part_blocks;
    let end_block = min(first_block + p.part_blocks, blocks());
    return Tile(0u, group.z, group.x * ROWS, p.rows, group.y * 64u, first_block, end_block);
}

// The row of the product for a row of the tile. The last stands in for those past the end.
fn listed_row(tile: Tile, row: u32) -> u32 {
    let at = min(tile.first_row + row, tile.rows - 1u);
    if p.routes.x == NONE {
        return at;
    }
    return routes[row_start(p.routes, tile.expert) + 1u + at];
}

fn store_in_tile(tile: Tile, row: u32, col: u32, sum: f32) {
    if tile.first_row + row < tile.rows {
        store(tile.part * p.rows + listed_row(tile, row), tile.first_col + col, sum);
    }
}
