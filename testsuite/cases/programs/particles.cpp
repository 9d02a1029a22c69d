// Both ranks run the same code, but rank 1 owns up to three times as many particles as rank 0.
#include "planted.h"

#include <cmath>
#include <numeric>
#include <vector>

namespace nbody
{

class Cloud
{
  public:
    explicit Cloud(std::size_t count) : positions(count)
    {
        std::iota(positions.begin(), positions.end(), 0.0);
    }
    NOINLINE void attract();
    NOINLINE void shareEnergy();

  private:
    std::vector<double> positions;
    double energy = 0;
};

void Cloud::attract()
{
    const double *x = positions.data();
    const std::size_t count = positions.size();
    double sum = 0;
    for (std::size_t i = 0; i < count; i++)
        for (std::size_t j = 0; j < count; j++)                      // @cause
            sum += 1 / std::sqrt(1 + (x[i] - x[j]) * (x[i] - x[j])); // @cause
    energy = sum;
}

void Cloud::shareEnergy()
{
    watch_enter();
    MPI_Allreduce(MPI_IN_PLACE, &energy, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); // @wait
    watch_leave("all @wait", 0);
}

} // namespace nbody

int main(int argc, char **argv)
{
    begin(argc, argv);
    nbody::Cloud cloud(
        burdened(1) ? 2100 : static_cast<std::size_t>(2100 * std::sqrt(1 - strength * 8 / 9)));
    for (int step = 0; step < STEPS; step++) {
        cloud.attract();
        cloud.shareEnergy();
    }
    return finish();
}
