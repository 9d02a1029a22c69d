extends: stylelint-config-recommended
rules:
  no-descending-specificity: null # the rules are grouped by what they draw
