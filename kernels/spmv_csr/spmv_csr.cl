// y = A x + beta * y for any matrix in CSR form: row r has the entries from row_offsets[r] to below
// row_offsets[r + 1] of `columns` and `values`. Rows may be empty or huge. With a beta of 0, y is
// not read.
//
//   method  by_row: `team` work-items share a row. The fastest where rows are alike.
//           balanced: a group takes tpb * vpt steps along the path that visits each entry and each
//           row's end in order, so all groups have the same work whatever the rows are
//           one_pass: the same in one launch in place of three. A group finds its own rows, and
//           waits for what earlier groups have of its first one; see mailbox.cl.
//           serial: a CPU's work-item takes the whole rows of an equal share of that path
//   tpb     work-items in a group
//   vpt     steps for each work-item; by_row: entries that it loads at once
//   team    by_row: work-items for each row
//   load    cached, or streaming: the matrix leaves NVIDIA's caches first, so x stays in them

#ifdef dtype_double
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define GROUP __attribute__((reqd_work_group_size(tpb, 1, 1)))

#define MATRIX                                                             \
    global const int *restrict row_offsets, global const int *restrict columns, \
        global const dtype *restrict values

#if defined(load_streaming) && defined(__NV_CL_C_VERSION)
int column_at(global const int* from) {
    int column;
    __asm__("ld.global.cs.s32 %0, [%1];" : "=r"(column) : "l"(from));
    return column;
}

dtype value_at(global const dtype* from) {
    dtype value;
#ifdef dtype_double
    __asm__("ld.global.cs.f64 %0, [%1];" : "=d"(value) : "l"(from));
#else
    __asm__("ld.global.cs.f32 %0, [%1];" : "=f"(value) : "l"(from));
#endif
    return value;
}
#else
int column_at(global const int* from) { return *from; }
dtype value_at(global const dtype* from) { return *from; }
#endif

// The products of `vpt` entries, `step` apart from `first` on; 0 for those from `end` on. All of the
// matrix's loads are made before the first of x, which depend on them.
void multiply(dtype* products, global const int* columns,
              global const dtype* values, global const dtype* x, uint first,
              uint step, uint end) {
    int own[vpt];
#pragma unroll
    for (uint k = 0; k < vpt; ++k) {
        const uint at = first + k * step;
        own[k] = at < end ? column_at(columns + at) : 0;
        products[k] = at < end ? value_at(values + at) : 0;
    }
#pragma unroll
    for (uint k = 0; k < vpt; ++k) products[k] *= first + k * step < end ? x[own[k]] : 0;
}

// Gives the first of each `size` neighbouring work-items the sum of their values. `item` is this
// one's place in the group.
dtype sum_team(dtype value, uint item, uint size, local dtype* sums) {
    for (uint gap = size / 2; gap > 0; gap /= 2) {
        if (item % size >= gap && item % size < 2 * gap) sums[item] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item % size < gap) value += sums[item + gap];
    }
    return value;
}

#if defined(method_by_row)

kernel GROUP void multiply_rows(global dtype* restrict y, MATRIX, global const dtype* restrict x,
                                uint rows, dtype beta) {
    local dtype sums[tpb];
    const uint row = get_global_id(0) / team;
    const uint member = get_local_id(0) % team;
    const bool writes = row < rows && member == 0;
    const dtype old = writes && beta != 0 ? y[row] : 0;
    dtype sum = 0;
    if (row < rows) {
        const uint end = row_offsets[row + 1];
#pragma unroll 1
        for (uint at = row_offsets[row] + member; at < end; at += team * vpt) {
            dtype products[vpt];
            multiply(products, columns, values, x, at, team, end);
#pragma unroll
            for (uint k = 0; k < vpt; ++k) sum += products[k];
        }
    }
    sum = sum_team(sum, get_local_id(0), team, sums);
    if (writes) y[row] = beta * old + sum;
}

#elif !defined(method_serial)

#define TILE (tpb * vpt)
// Products are also summed in blocks of this many, which a long row takes whole.
#define BLOCK 16

// The entries of a group's tile, and the rows that its first step and the next tile's are in.
typedef struct {
    uint first, end;
    uint first_row, last_row;
} Tile;

Tile own_tile(uint first_row, uint last_row, uint entries) {
    const uint step = get_group_id(0) * TILE;
    return (Tile){step - first_row, min(step + TILE - last_row, entries), first_row, last_row};
}

// Leaves the tile's products in `products`, and after them the sums of their blocks.
void stage_products(local dtype* products, Tile tile, global const int* columns,
                    global const dtype* values, global const dtype* x) {
    const uint item = get_local_id(0);
    dtype own[vpt];
    multiply(own, columns, values, x, tile.first + item, tpb, tile.end);
#pragma unroll
    for (uint k = 0; k < vpt; ++k) products[k * tpb + item] = own[k];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint block = item; block < TILE / BLOCK; block += tpb) {
        dtype sum = 0;
        // Each starts elsewhere in its block, and so in another bank.
#pragma unroll
        for (uint i = 0; i < BLOCK; ++i) sum += products[block * BLOCK + (i ^ block / 2 % BLOCK)];
        products[TILE + block] = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

// The products that a tile has of a row, and beta * y where the row ends in it.
typedef struct {
    uint at, end;
    dtype kept;
} Piece;

// Rows outside the tile have none.
Piece piece_of(uint row, Tile tile, global const int* row_offsets, uint rows, global const dtype* y,
               dtype beta) {
    if (row < tile.first_row || row > tile.last_row || row == rows) return (Piece){0, 0, 0};
    return (Piece){max((uint)row_offsets[row], tile.first) - tile.first,
                   min((uint)row_offsets[row + 1], tile.end) - tile.first,
                   row < tile.last_row && beta != 0 ? beta * y[row] : 0};
}

// Four reads are in flight at once.
dtype sum_range(local const dtype* terms, uint at, uint end) {
    dtype sum = 0;
#pragma unroll 1
    for (; at < end; at += 4) {
        sum += (terms[at] + (at + 1 < end ? terms[at + 1] : 0)) +
               ((at + 2 < end ? terms[at + 2] : 0) + (at + 3 < end ? terms[at + 3] : 0));
    }
    return sum;
}

dtype sum_piece(local const dtype* products, Piece piece) {
    const uint first_block = (piece.at + BLOCK - 1) / BLOCK;
    const uint end_block = piece.end / BLOCK;
    const bool has_blocks = first_block < end_block;
    dtype sum = sum_range(products, piece.at, has_blocks ? first_block * BLOCK : piece.end);
    if (has_blocks) {
        sum += sum_range(products + TILE, first_block, end_block) +
               sum_range(products, end_block * BLOCK, piece.end);
    }
    return piece.kept + sum;
}

#ifdef method_one_pass

#include "../mailbox.cl"

#define PROBES 32

// Finds the rows in which this group's tile and the next start, or `rows` past the path's end.
// PROBES work-items seek each, and a round cuts the range in as many parts.
void find_own_rows(local uint* found, global const int* row_offsets, uint rows) {
    const uint side = (uint)get_local_id(0) / PROBES;
    const uint step = (get_group_id(0) + side) * TILE;
    uint low = 0;
    for (uint range = rows + 1; range > 1;) {
        range = (range + PROBES - 1) / PROBES;
        const uint row = low + (uint)get_local_id(0) % PROBES * range;
        if (side < 2 && row <= rows) {
            const uint next = min(row + range, rows);
            const uint start = row_offsets[row] + row;
            const uint next_start = row_offsets[next] + next;
            if (start <= step && (step < next_start || row + range > rows)) found[side] = row;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        low = found[side % 2];
        if (range > 1) barrier(CLK_LOCAL_MEM_FENCE);
    }
}

// Writes the rows that end in this tile, and posts what it has of the next.
kernel GROUP void multiply_at_once(global dtype* restrict y, global Mailbox* boxes, MATRIX,
                                   global const dtype* restrict x, uint rows, dtype beta) {
    local dtype products[TILE + TILE / BLOCK];
    local uint found[2];
    const uint group = get_group_id(0);
    const uint item = get_local_id(0);
    find_own_rows(found, row_offsets, rows);
    const Tile tile = own_tile(found[0], found[1], row_offsets[rows]);
    const uint earliest = (row_offsets[tile.first_row] + tile.first_row) / TILE;
    // The last row comes first, since a later group waits for it.
    Piece piece = piece_of(tile.last_row - item, tile, row_offsets, rows, y, beta);
    // A row that begins with the next tile has nothing here, and nobody would collect it.
    const bool begun = row_offsets[tile.last_row] + tile.last_row < (group + 1) * TILE;
    stage_products(products, tile, columns, values, x);

    dtype of_first = 0;
    for (uint back = item; back <= tile.last_row - tile.first_row; back += tpb) {
        const uint row = tile.last_row - back;
        const dtype sum = sum_piece(products, piece);
        piece = piece_of(row - tpb, tile, row_offsets, rows, y, beta);
        if (back == 0) {
            if (begun && row < rows) post(boxes + group, sum);
        } else if (row == tile.first_row) {
            of_first = sum;
        } else {
            y[row] = sum;
        }
    }

    // The work-item that has the first row leads the team that collects the rest of it.
    const uint carries = tile.first_row < tile.last_row ? group - earliest : 0;
    const uint member = (item - (tile.last_row - tile.first_row)) % tpb;
    for (uint i = member; i < carries; i += tpb) of_first += collect(boxes + earliest + i);
    if (carries > 1) barrier(CLK_LOCAL_MEM_FENCE);
    of_first = sum_team(of_first, member, carries > 1 ? tpb : 1, products);
    if (member == 0 && tile.first_row < tile.last_row) y[tile.first_row] = of_first;
}

#else

// Finds the row in which each tile starts. The tiles past the path's end get `rows`. A work-item
// takes four rows, to have enough loads in flight.
kernel GROUP void find_first_rows(global uint* restrict first_rows,
                                  global const int* restrict row_offsets, uint rows, uint tiles) {
    const uint first_row = 4 * get_global_id(0);
    uint starts[5];  // The first tile that starts in or after each row.
#pragma unroll
    for (uint i = 0; i < 5; ++i) {
        const uint row = first_row + i;
        starts[i] = row <= rows ? (row_offsets[row] + row + TILE - 1) / TILE : tiles + 1;
    }
#pragma unroll
    for (uint i = 0; i < 4; ++i) {
#pragma unroll 1
        for (uint tile = starts[i]; tile < starts[i + 1]; ++tile) first_rows[tile] = first_row + i;
    }
}

// Writes the rows that end in this tile. What it has of the next row goes to `carries`.
kernel GROUP void multiply_tiles(global dtype* restrict y, global dtype* restrict carries, MATRIX,
                                 global const dtype* restrict x,
                                 global const uint* restrict first_rows, uint rows, dtype beta) {
    local dtype products[TILE + TILE / BLOCK];
    const uint group = get_group_id(0);
    const Tile tile = own_tile(first_rows[group], first_rows[group + 1], row_offsets[rows]);
    stage_products(products, tile, columns, values, x);
    for (uint row = tile.first_row + get_local_id(0); row <= min(tile.last_row, rows - 1); row += tpb) {
        *(row < tile.last_row ? y + row : carries + group) =
            sum_piece(products, piece_of(row, tile, row_offsets, rows, y, beta));
    }
}

// A team of 32 for each tile. That of the tile in which a row begins adds up the row's carries.
kernel GROUP void add_carries(global dtype* restrict y, global const dtype* restrict carries,
                              global const int* restrict row_offsets,
                              global const uint* restrict first_rows, uint rows, uint tiles) {
    local dtype sums[tpb];
    const uint tile = get_global_id(0) / 32;
    const uint member = get_local_id(0) % 32;
    const uint row = tile < tiles ? first_rows[tile + 1] : rows;
    const bool begins = row < rows && (tile == 0 || first_rows[tile] != row);
    dtype sum = 0;
    if (begins) {
        const uint end = (row_offsets[row + 1] + row) / TILE;
        for (uint at = tile + member; at < end; at += 32) sum += carries[at];
    }
    sum = sum_team(sum, get_local_id(0), 32, sums);
    if (begins && member == 0) y[row] += sum;
}

#endif

#else

// The first row that begins at or after this step of the path.
uint row_from(global const int* row_offsets, uint rows, ulong step) {
    uint low = 0;
    for (uint high = rows; low < high;) {
        const uint middle = low + (high - low) / 2;
        if (row_offsets[middle] + middle < step) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

kernel void multiply_spans(global dtype* restrict y, MATRIX, global const dtype* restrict x,
                           uint rows, ulong span, dtype beta) {
    const uint last = row_from(row_offsets, rows, (get_global_id(0) + 1) * span);
    for (uint row = row_from(row_offsets, rows, get_global_id(0) * span); row < last; ++row) {
        const size_t end = row_offsets[row + 1];
        size_t at = row_offsets[row];
        dtype sum = 0;
#pragma unroll 1
        for (; at + vpt <= end; at += vpt) {
            dtype part = values[at] * x[columns[at]];
#pragma unroll
            for (uint k = 1; k < vpt; ++k) part += values[at + k] * x[columns[at + k]];
            sum += part;
        }
#pragma unroll
        for (uint k = 0; k < vpt - 1; ++k) {
            if (at + k >= end) break;
            sum += values[at + k] * x[columns[at + k]];
        }
        y[row] = beta != 0 ? beta * y[row] + sum : sum;
    }
}

#endif
