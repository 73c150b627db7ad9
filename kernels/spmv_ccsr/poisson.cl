// Gives the inner points of a cube of side m the pattern 1, the 7-point Laplacian, and those on its
// faces the pattern 0, a row of the identity. So does a row whose neighbours the sizes leave out.
kernel void choose_patterns(global int* row_patterns, uint m, uint patterns) {
    const uint row = get_global_id(0);
    const uint3 point = (uint3)(row % m, row / m % m, row / m / m);
    const bool inner = all(point > 0 && point < m - 1) && row + m * m < get_global_size(0);
    row_patterns[row] = inner && patterns > 1;
}
