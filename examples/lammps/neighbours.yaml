# sounder tune --space neighbours.yaml --minimize 'Loop time of' -- lmp -in in.tuned -log none
parameters:
  - {name: skin, values: [0.3, 0.1, 0.2, 0.45, 0.6, 0.8, 1.0, 1.4]}
  - {name: every, values: [1, 2, 4, 8]}
  - {name: bin, values: [1.4, 0.5, 0.9, 2.8, 4.2]}
  - {name: newton, values: ["on", "off"]}
prepare: |
  cat > in.tuned <<END
  newton {newton}
  lattice fcc 0.8442
  region box block 0 6 0 6 0 6
  create_box 1 box
  create_atoms 1 box
  mass 1 1.0
  velocity all create 1.44 4711
  pair_style lj/cut 2.5
  pair_coeff 1 1 1.0 1.0
  neighbor {skin} bin
  neigh_modify every {every} delay 0 check yes binsize {bin}
  fix 1 all nve
  run 100
  END
# A list that is rebuilt too late misses pairs.
validate: grep -x "Dangerous builds = 0"
