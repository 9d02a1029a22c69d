root: true
extends: eslint:recommended
env: {browser: true, es2020: true}
globals: {d3: readonly}
rules:
  eqeqeq: error
  prefer-const: error
  semi: error
  no-restricted-properties:
    - error
    - {property: innerHTML, message: Names from a run must stay text.}
    - {property: html, message: Names from a run must stay text.}
