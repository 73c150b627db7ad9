// The matrices that spmv_csr is tuned on, unless the user gives one. Whatever the sizes are, the
// result is a valid matrix with exactly `nnz` entries or fewer.

#ifdef dtype_double
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define ITEMS 64

#ifdef matrix_poisson

// The 7-point Laplacian on a cube of side m. A point on a face has a row of the identity.
uint row_weight(uint row, uint m) {
    const uint3 point = (uint3)(row % m, row / m % m, row / m / m);
    return all(point > 0 && point < m - 1) ? 7 : 1;
}

ulong row_offset(ulong weight_before, ulong weight, uint nnz) {
    return min(weight_before, (ulong)nnz);
}

uint column_of(uint row, uint place, uint length, uint m, uint cols) {
    const int distances[] = {-m * m, -m, -1, 0, 1, m, m * m};
    return (length == 1 ? row : row + distances[place % 7]) % cols;
}

#else

uint scramble(uint word) {
    for (uint turn = 0; turn < 3; ++turn) word = (word ^ word >> 15) * 2654435761U + 12345;
    return word ^ word >> 15;
}

// The share of rows with over L entries falls as L ** -1.25; some rows are empty.
uint row_weight(uint row, uint m) {
    const float chance = ((scramble(row) >> 10) + 1) * 0x1p-22f;
    return 16 * pow(chance, -0.8f) - 15;
}

ulong row_offset(ulong weight_before, ulong weight, uint nnz) {
    const uint excess = max(0, 32 - (int)clz(weight));
    return (weight_before >> excess) * nnz / max(weight >> excess, 1UL);
}

// A row's columns rise, with one at random in each of `length` equal stretches.
uint column_of(uint row, uint place, uint length, uint m, uint cols) {
    return ((ulong)place * cols + scramble(scramble(row) + place) % cols) / length;
}

#endif

// One group, whose work-items each take a stretch of the rows.
kernel void make_offsets(global int* row_offsets, uint m, uint rows, uint nnz) {
    local ulong weights[ITEMS];
    const uint item = get_local_id(0);
    const uint first = (ulong)rows * item / ITEMS;
    const uint end = (ulong)rows * (item + 1) / ITEMS;
    ulong own = 0;
    for (uint row = first; row < end; ++row) own += row_weight(row, m);
    weights[item] = own;
    barrier(CLK_LOCAL_MEM_FENCE);

    ulong before = 0;
    ulong weight = 0;
    for (uint other = 0; other < ITEMS; ++other) {
        if (other == item) before = weight;
        weight += weights[other];
    }
    if (item == 0) row_offsets[0] = 0;
    for (uint row = first; row < end; ++row) {
        before += row_weight(row, m);
        row_offsets[row + 1] = row_offset(before, weight, nnz);
    }
}

// These two stay within `nnz` also where the offsets are the user's.
kernel void make_columns(global int* columns, global const int* row_offsets, uint m, uint cols,
                         uint nnz) {
    const uint row = get_global_id(0);
    const uint first = row_offsets[row];
    const uint end = min((uint)row_offsets[row + 1], nnz);
    for (uint at = first; at < end; ++at) {
        columns[at] = column_of(row, at - first, end - first, m, cols);
    }
}

kernel void make_poisson_values(global dtype* values, global const int* row_offsets, uint nnz) {
    const uint first = row_offsets[get_global_id(0)];
    const uint end = min((uint)row_offsets[get_global_id(0) + 1], nnz);
    for (uint at = first; at < end; ++at) values[at] = end - first == 1 ? 1 : at == first + 3 ? 6 : -1;
}
