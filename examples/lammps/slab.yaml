# sounder tune --space slab.yaml -- mpirun -np 2 lmp -in in.tuned
parameters:
  - name: grid
    values: [1 1 2, 2 1 1]
  - name: balance
    values: ["", balance 1.0 shift z 20 1.0]
prepare: sed -e "s/^processors.*/processors {grid}/" -e "s/^run/{balance}\nrun/" in.slab > in.tuned
