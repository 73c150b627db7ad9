#include "tuner/search/gaussian_process.hpp"

#include <doctest/doctest.h>

#include <cmath>

#include "tuner/base/random.hpp"

namespace ktune {
namespace {

GaussianProcess::Batch batch_of(const std::vector<Row>& rows) {
    std::vector<GaussianProcess::Batch> batches;
    for (std::size_t i = 0; i < rows.size(); ++i) GaussianProcess::append_row(batches, i, rows[i]);
    return batches.front();
}

TEST_CASE("a prediction from two Rows is the one worked out by hand") {
    // The covariance is [[2.011, 1.5], [1.5, 2.011]], and the scores less their mean are -+0.5.
    // The Row at 0.25 correlates with the two by 1 / 1.25 and 1 / 1.75.
    const double expected = 0.5 + (1 / 1.75 - 1 / 1.25) * 0.5 / 0.511;
    GaussianProcess process({1}, 0);
    process.fit({{0}, {1}}, {0.0, 1.0}, 0);
    auto batch = batch_of({{0.25F}, {0}});
    const auto prediction = process.predict(batch);
    CHECK(process.mean({0.25F}) == doctest::Approx(expected));
    CHECK(prediction.mean[0] == doctest::Approx(expected));
    CHECK(prediction.deviation[1] < prediction.deviation[0] / 3);
}

TEST_CASE("a Row that awaits its score keeps the mean and shrinks the deviation") {
    GaussianProcess process({1}, 0);
    process.fit({{0}, {1}}, {0.0, 1.0}, 0);
    auto batch = batch_of({{0.5F}});
    const auto before = process.predict(batch);
    process.add({0.5F});
    process.condition({0.0, 1.0, std::nullopt});
    const auto after = process.predict(batch);
    CHECK(after.mean[0] == doctest::Approx(before.mean[0]));
    CHECK(after.deviation[0] < before.deviation[0] / 3);
}

TEST_CASE("fitting learns which feature matters") {
    Random random(1);
    std::vector<Row> rows(80, Row(6));
    Scores scores;
    for (Row& row : rows) {
        for (float& feature : row) feature = static_cast<float>(random.share());
        scores.emplace_back(std::sin(9 * row[2]));
    }
    const auto error_after = [&](int steps) {
        GaussianProcess process(std::vector<double>(6, 0.5), 0);
        process.fit({rows.begin(), rows.begin() + 40}, {scores.begin(), scores.begin() + 40},
                    steps);
        double error = 0;
        for (std::size_t i = 40; i < 80; ++i) error += std::abs(process.mean(rows[i]) - *scores[i]);
        return error;
    };
    CHECK(error_after(10) < error_after(0) / 2);
}

}  // namespace
}  // namespace ktune
