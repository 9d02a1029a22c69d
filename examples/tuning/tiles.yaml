# sounder tune --space tiles.yaml --minimize seconds -- ./tiles {rows} {columns} {depth}
parameters:
  - {name: rows, range: [2, 256], factor: 2}
  - {name: columns, range: [8, 512], factor: 2}
  - {name: depth, range: [4, 256], factor: 2}
build: cc -O3 -march=native tiles.c -o tiles
