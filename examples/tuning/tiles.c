/* Multiplies matrices in tiles: tiles ROWS COLUMNS DEPTH. tiles.yaml tunes the three sizes. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { N = 512 };

static double a[N][N], b[N][N], c[N][N];

static void multiply_tile(int row, int rows, int column, int columns, int level, int depth)
{
    for (int i = row; i < row + rows; i++)
        for (int k = level; k < level + depth; k++)
            for (int j = column; j < column + columns; j++)
                c[i][j] += a[i][k] * b[k][j];
}

int main(int argc, char **argv)
{
    int size[3];
    for (int i = 0; i < 3; i++) {
        size[i] = argc == 4 ? (int)strtol(argv[i + 1], NULL, 10) : 0;
        if (size[i] < 1 || N % size[i]) {
            fprintf(stderr, "error: give three sizes that divide %d\n", N);
            return 2;
        }
    }
    for (int i = 0; i < N * N; i++)
        a[i / N][i % N] = b[i % N][i / N] = i % 7;
    clock_t start = clock();
    for (int row = 0; row < N; row += size[0])
        for (int column = 0; column < N; column += size[1])
            for (int level = 0; level < N; level += size[2])
                multiply_tile(row, size[0], column, size[1], level, size[2]);
    printf("corner %.0f, seconds %.6f\n", c[N - 1][N - 1],
           (double)(clock() - start) / CLOCKS_PER_SEC);
    return 0;
}
