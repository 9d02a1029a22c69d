" Vim syntax file for ASL, the property language of Sounder.
if exists('b:current_syntax')
  finish
endif

" The language takes its words in any case, but most are not reserved: `function` and `time` are
" attributes. So only capitals are coloured.
syntax case match
syntax keyword sounderDeclaration CLASS EXTEND EVENT ENUM GLOBAL CONST FUNCTION PATTERN FIGURE
syntax keyword sounderDeclaration OBSERVATION PROPERTY TEMPLATE TEST
syntax keyword sounderDirective IMPORT OVERRIDE DISABLE
syntax keyword sounderKeyword EXTENDS REFINES FAMILY AT BY LET IN WHERE
syntax keyword sounderConditional IF THEN ELSE
syntax keyword sounderOperator AND OR NOT
syntax keyword sounderBoolean TRUE FALSE
syntax keyword sounderType NUMBER TIME BYTES BOOL TEXT SETOF
syntax keyword sounderClause CONDITION CONFIDENCE SEVERITY RANKS PLACE CAUSE ADVICE SUPERSEDED TUNE
syntax keyword sounderClause VALUE SHARE TITLE GROUP EXPECT
syntax keyword sounderBuiltin SUM MAX MIN AVG STDEV COUNT ARGMAX ARGMIN EXISTS FORALL UNIQUE
syntax keyword sounderBuiltin SQRT ABS FLOOR KNOWN EARLIER
" `syntax keyword` would take this word for its option.
syntax match sounderBuiltin /\<CONTAINS\>/

syntax match sounderNumber /\v(<\d+(\.\d+)?|\.\d+)([eE][-+]?\d+)?(\s*(\%|([num\u00b5\u03bc]?s|min|h|([KMGT]i|[kMG])?B)>))?/

syntax region sounderText start=/"/ end=/"/ oneline contains=sounderPlaceholder,sounderEscape
syntax region sounderPlaceholder matchgroup=sounderEscape start=/{/ end=/}/ oneline contained contains=TOP
syntax region sounderBraces start=/{/ end=/}/ oneline transparent contained containedin=sounderPlaceholder
syntax match sounderEscape /{{\|}}\|\\["\\]/ contained

syntax keyword sounderTodo TODO FIXME contained
syntax match sounderComment "//.*" contains=sounderTodo,@Spell
syntax match sounderDoc "^\s*///\%(/\)\@!.*" contains=sounderTodo,@Spell
syntax region sounderComment start="/\*" end="\*/" contains=sounderTodo,@Spell
syntax sync minlines=200

highlight default link sounderDeclaration Structure
highlight default link sounderDirective PreProc
highlight default link sounderKeyword Keyword
highlight default link sounderConditional Conditional
highlight default link sounderOperator Operator
highlight default link sounderBoolean Boolean
highlight default link sounderType Type
highlight default link sounderClause Label
highlight default link sounderBuiltin Function
highlight default link sounderNumber Number
highlight default link sounderText String
highlight default link sounderEscape SpecialChar
highlight default link sounderTodo Todo
highlight default link sounderComment Comment
highlight default link sounderDoc SpecialComment

let b:current_syntax = 'sounder'
