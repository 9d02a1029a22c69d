/* Adds many small terms to a large one with Kahan's correction. -ffast-math takes the correction
 * for zero: that build is the fastest, and wrong. flags.yaml tunes it. */
#include <stdio.h>

enum { TERMS = 1024, ROUNDS = 20000 };

int main(void)
{
    static float terms[TERMS];
    for (int i = 0; i < TERMS; i++)
        terms[i] = (float)(i % 2 + 1) / 10;
    float sum = 1e8F, lost = 0;
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < TERMS; i++) {
            float term = terms[i] - lost, next = sum + term;
            lost = (next - sum) - term;
            sum = next;
        }
    }
    printf("%.4e\n", (double)sum);
    return 0;
}
