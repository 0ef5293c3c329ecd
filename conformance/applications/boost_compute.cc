// Boost.Compute's algorithms against the standard library's.
#include <algorithm>
#include <boost/compute/algorithm.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/lambda.hpp>
#include <cassert>
#include <numeric>
#include <random>

namespace compute = boost::compute;

static std::vector<int> download(const compute::vector<int>& device) {
  std::vector<int> host(device.size());
  compute::copy(device.begin(), device.end(), host.begin());
  return host;
}

int main() {
  std::vector<int> host(50000);
  std::minstd_rand random(1);
  for (int& value : host)
    value = static_cast<int>(random() % 20000) - 10000;
  compute::vector<int> device(host.begin(), host.end());

  compute::transform(device.begin(), device.end(), device.begin(), compute::_1 * 3 + 1);
  for (int& value : host)
    value = value * 3 + 1;
  assert(download(device) == host);

  assert(compute::accumulate(device.begin(), device.end(), 0) ==
         std::accumulate(host.begin(), host.end(), 0));
  assert(*compute::max_element(device.begin(), device.end()) ==
         *std::max_element(host.begin(), host.end()));

  compute::sort(device.begin(), device.end());
  std::sort(host.begin(), host.end());
  assert(download(device) == host);

  device.erase(compute::unique(device.begin(), device.end()), device.end());
  host.erase(std::unique(host.begin(), host.end()), host.end());
  compute::partial_sum(device.begin(), device.end(), device.begin());
  std::partial_sum(host.begin(), host.end(), host.begin());
  assert(download(device) == host);
}
