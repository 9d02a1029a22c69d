/* The operations of the compiled form: X(name, handler in eval.c, result, operands...). The sorts
 * are those of enum asl_sort. A loop's operands are its set, filter, element and key. */
#pragma once

#define ASL_OPCODES(X)                                                                             \
    X(LITERAL, literal, SCALAR, NONE, NONE, NONE, NONE)                                            \
    X(ZERO, literal, SCALAR, NONE, NONE, NONE, NONE)                                               \
    X(TEXT, literal, TEXT, NONE, NONE, NONE, NONE)                                                 \
    X(VARIABLE, variable, ANY, NONE, NONE, NONE, NONE)                                             \
    X(LAZY, lazy, ANY, DEFINITION, NONE, NONE, NONE)                                               \
    X(LET, let, ANY, DEFINITION, RESULT, NONE, NONE)                                               \
    X(GLOBAL, global, OBJECT, NONE, NONE, NONE, NONE)                                              \
    X(ATTRIBUTE, attribute, ANY, OBJECT, NONE, NONE, NONE)                                         \
    X(CALL, call, ANY, BODY, ARGUMENTS, NONE, NONE)                                                \
    X(ARGUMENT, nothing, ANY, ANY, ARGUMENTS, NONE, NONE)                                          \
    X(IF, choose, ANY, SCALAR, RESULT, RESULT, NONE)                                               \
    X(EARLIER, earlier, ANY, RESULT, NONE, NONE, NONE)                                             \
    X(KNOWN, known, SCALAR, ANY, NONE, NONE, NONE)                                                 \
    X(NOT, negation, SCALAR, SCALAR, NONE, NONE, NONE)                                             \
    X(AND, conjunction, SCALAR, SCALAR, SCALAR, NONE, NONE)                                        \
    X(OR, disjunction, SCALAR, SCALAR, SCALAR, NONE, NONE)                                         \
    X(NEGATE, negate, SCALAR, SCALAR, NONE, NONE, NONE)                                            \
    X(ABS, absolute, SCALAR, SCALAR, NONE, NONE, NONE)                                             \
    X(SQRT, root, SCALAR, SCALAR, NONE, NONE, NONE)                                                \
    X(FLOOR, round_down, SCALAR, SCALAR, NONE, NONE, NONE)                                         \
    X(FINITE, finite, SCALAR, SCALAR, NONE, NONE, NONE)                                            \
    X(ADD, add, SCALAR, SCALAR, SCALAR, NONE, NONE)                                                \
    X(SUBTRACT, subtract, SCALAR, SCALAR, SCALAR, NONE, NONE)                                      \
    X(MULTIPLY, multiply, SCALAR, SCALAR, SCALAR, NONE, NONE)                                      \
    X(DIVIDE, divide, SCALAR, SCALAR, SCALAR, NONE, NONE)                                          \
    X(LARGER, larger, SCALAR, SCALAR, SCALAR, NONE, NONE)                                          \
    X(SMALLER, smaller, SCALAR, SCALAR, SCALAR, NONE, NONE)                                        \
    X(LESS, less, SCALAR, SCALAR, SCALAR, NONE, NONE)                                              \
    X(AT_MOST, at_most, SCALAR, SCALAR, SCALAR, NONE, NONE)                                        \
    X(EQUAL, equal, SCALAR, SCALAR, SCALAR, NONE, NONE)                                            \
    X(UNEQUAL, unequal, SCALAR, SCALAR, SCALAR, NONE, NONE)                                        \
    X(SAME_TEXT, same, SCALAR, TEXT, TEXT, NONE, NONE)                                             \
    X(SAME_OBJECT, same, SCALAR, OBJECT, OBJECT, NONE, NONE)                                       \
    X(CONTAINS, contains, SCALAR, TEXT, TEXT, NONE, NONE)                                          \
    X(JOIN, join, TEXT, TEXT, TEXT, NONE, NONE)                                                    \
    X(FORMAT, format, TEXT, ANY, NONE, NONE, NONE)                                                 \
    X(PERCENT, percent, TEXT, SCALAR, NONE, NONE, NONE)                                            \
    X(SIZE, size, SCALAR, SET, NONE, NONE, NONE)                                                   \
    X(UNIQUE, unique, ANY, SET, NONE, NONE, NONE)                                                  \
    X(SUM, total, SCALAR, RANGE, FILTER, SCALAR, NONE)                                             \
    X(COUNT, total, SCALAR, RANGE, FILTER, ANY, NONE)                                              \
    X(AVG, total, SCALAR, RANGE, FILTER, SCALAR, NONE)                                             \
    X(STDEV, deviation, SCALAR, RANGE, FILTER, SCALAR, NONE)                                       \
    X(MAX, extreme, SCALAR, RANGE, FILTER, SCALAR, NONE)                                           \
    X(MIN, extreme, SCALAR, RANGE, FILTER, SCALAR, NONE)                                           \
    X(ARGMAX, extreme, ANY, RANGE, FILTER, RESULT, SCALAR)                                         \
    X(ARGMIN, extreme, ANY, RANGE, FILTER, RESULT, SCALAR)                                         \
    X(EXISTS, quantify, SCALAR, RANGE, NONE, SCALAR, NONE)                                         \
    X(FORALL, quantify, SCALAR, RANGE, NONE, SCALAR, NONE)                                         \
    X(COLLECT, collect, SET, RANGE, FILTER, ANY, NONE)
