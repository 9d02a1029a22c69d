#include "report/names.h"
#include "testsuite/unit/report_sample.h"

static void long_names_keep_what_tells_them_apart(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"LAMMPS_NS::PairLJCut::compute", "LAMMPS_NS::PairLJCut::compute"},
        {"kernel<double, 3>", "kernel<double, 3>"},
        {"std::vector<int> ns::Mesh<std::pair<int, int> >::cells(int) const", "ns::Mesh::cells"},
        {"(anonymous namespace)::Solver::operator()(double*, int)",
         "(anonymous namespace)::Solver::operator()"},
        {"std::ostream& operator<< <char>(std::ostream&, Matrix const&)", "operator<<"},
        {"Kokkos::Impl::Experimental::ParallelForWithTiles<A, B>::execute",
         "Experimental::ParallelForWithTiles::execute"},
        {"run<std::vector<double> >(int)::{lambda(int)#1}::operator()",
         "run::{lambda#1}::operator()"},
        {"a_plain_name_that_is_far_too_long_for_any_line_of_a_report",
         "a_plain_name_that_is_far_too_long_for_any..."},
    };
    struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(names_shorten(&arena, cases[i][0]), cases[i][1]);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(long_names_keep_what_tells_them_apart)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
