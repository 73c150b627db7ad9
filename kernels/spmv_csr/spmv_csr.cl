// y = A x + beta * y for any matrix in CSR form: row r has the entries from row_offsets[r] to below
// row_offsets[r + 1] of `columns` and `values`. Rows may be empty or huge. With a beta of 0, y is
// not read.
//
//   method  by_row: `team` work-items share a row. The fastest where rows are alike.
//           balanced: a group takes tpb * vpt steps along the path that visits each entry and each
//           row's end in order, so all groups have the same work whatever the rows are
//           serial: a CPU's work-item takes the whole rows of an equal share of that path
//   tpb     work-items in a group
//   vpt     balanced: steps for each work-item; by_row: entries that it loads at once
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

// Gives the first of each `size` neighbouring work-items the sum of their values.
dtype sum_team(dtype value, uint size, local dtype* sums) {
    const uint item = get_local_id(0);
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
    sum = sum_team(sum, team, sums);
    if (writes) y[row] = beta * old + sum;
}

#elif defined(method_balanced)

#define TILE (tpb * vpt)
// Products are also summed in blocks of this many, which a long row takes whole.
#define BLOCK 16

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

dtype sum_range(local const dtype* products, local const dtype* blocks, uint at, uint end) {
    dtype sum = 0;
    while (at < end) {
        const bool whole = at % BLOCK == 0 && at + BLOCK <= end;
        sum += whole ? blocks[at / BLOCK] : products[at];
        at += whole ? BLOCK : 1;
    }
    return sum;
}

// Writes the rows that end in this tile. What it has of the next row goes to `carries`.
kernel GROUP void multiply_tiles(global dtype* restrict y, global dtype* restrict carries, MATRIX,
                                 global const dtype* restrict x,
                                 global const uint* restrict first_rows, uint rows, dtype beta) {
    local dtype products[TILE + TILE / BLOCK];
    local dtype* blocks = products + TILE;
    const uint tile = get_group_id(0);
    const uint item = get_local_id(0);
    const uint first_row = first_rows[tile];
    const uint last_row = first_rows[tile + 1];
    const uint first = tile * TILE - first_row;
    const uint end = min((tile + 1) * TILE - last_row, (uint)row_offsets[rows]);

    dtype own[vpt];
    multiply(own, columns, values, x, first + item, tpb, end);
#pragma unroll
    for (uint k = 0; k < vpt; ++k) products[k * tpb + item] = own[k];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint block = item; block < TILE / BLOCK; block += tpb) {
        dtype sum = 0;
        // Each starts elsewhere in its block, and so in another bank.
#pragma unroll
        for (uint i = 0; i < BLOCK; ++i) sum += products[block * BLOCK + (i ^ block / 2 % BLOCK)];
        blocks[block] = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint row = first_row + item; row <= min(last_row, rows - 1); row += tpb) {
        const uint from = max((uint)row_offsets[row], first) - first;
        const uint to = min((uint)row_offsets[row + 1], end) - first;
        const dtype old = row < last_row && beta != 0 ? y[row] : 0;
        const dtype sum = sum_range(products, blocks, from, to);
        *(row < last_row ? y + row : carries + tile) = beta * old + sum;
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
    sum = sum_team(sum, 32, sums);
    if (begins && member == 0) y[row] += sum;
}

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
