// ViennaCL's dense and sparse algebra against plain loops.
#define VIENNACL_WITH_OPENCL
#include <cassert>
#include <cmath>
#include <viennacl/compressed_matrix.hpp>
#include <viennacl/linalg/cg.hpp>
#include <viennacl/linalg/inner_prod.hpp>
#include <viennacl/linalg/prod.hpp>
#include <viennacl/matrix.hpp>

constexpr unsigned size = 150;

// Small whole numbers, whose sums and products are exact.
static void check_dense() {
  std::vector<std::vector<float>> a(size, std::vector<float>(size)), square = a;
  for (unsigned i = 0; i < size; ++i)
    for (unsigned j = 0; j < size; ++j)
      a[i][j] = static_cast<float>((i * 7 + j * 3) % 11) - 5;
  viennacl::matrix<float> matrix(size, size);
  viennacl::vector<float> row(size);
  viennacl::copy(a, matrix);
  viennacl::copy(a[1], row);

  const viennacl::matrix<float> product = viennacl::linalg::prod(matrix, matrix);
  viennacl::copy(product, square);
  float dot = 0;
  for (unsigned i = 0; i < size; ++i) {
    dot += a[1][i] * a[1][i];
    for (unsigned j = 0; j < size; ++j) {
      for (unsigned k = 0; k < size; ++k)
        square[i][j] -= a[i][k] * a[k][j];
      assert(square[i][j] == 0);
    }
  }
  assert(static_cast<float>(viennacl::linalg::inner_prod(row, row)) == dot);
}

static void check_solver() {
  std::vector<std::map<unsigned, double>> rows(size);
  for (unsigned i = 0; i < size; ++i)
    rows[i] = {{(i + size - 1) % size, -1}, {i, 4}, {(i + 1) % size, -1}};
  std::vector<double> right(size), solution(size);
  for (unsigned i = 0; i < size; ++i)
    for (const auto& entry : rows[i])
      right[i] += entry.second * std::sin(entry.first);
  viennacl::compressed_matrix<double> matrix(size, size);
  viennacl::vector<double> vector(size);
  viennacl::copy(rows, matrix);
  viennacl::copy(right, vector);

  viennacl::copy(viennacl::linalg::solve(matrix, vector, viennacl::linalg::cg_tag(1e-12)),
                 solution);
  for (unsigned i = 0; i < size; ++i)
    assert(std::abs(solution[i] - std::sin(i)) < 1e-9);
}

int main() {
  check_dense();
  check_solver();
}
