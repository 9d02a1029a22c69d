# sounder tune --space flags.yaml -- ./sum
parameters:
  - name: level
    values: [-O0, -O2, -O3]
  - name: math
    values: ["", -ffast-math]
build: cc {level} {math} sum.c -o sum
validate: grep -x 1.0307e+08
