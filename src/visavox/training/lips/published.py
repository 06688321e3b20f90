"""What Wang et al. report on the LSD-AV corpus. Only ever shown beside our figures, as from other data."""

from visavox.training.lips.corpus import Split
from visavox.training.lips.experiment import Method, Run
from visavox.training.lips.inputs import View
from visavox.training.lips.statistics import Groups

ACCURACY = {
    Run(Method.LSTM): 0.8246,
    Run(Method.VGG): 0.9100,
    Run(Method.RESNET): 0.9350,
    Run(Method.LSTM, View.FLAT): 0.7623,
    Run(Method.VGG, View.FLAT): 0.8710,
    Run(Method.RESNET, View.FLAT): 0.8847,
    Run(Method.NO_FEEDBACK): 0.9391,
    Run(Method.NO_PRIOR): 0.9494,
    Run(Method.OPPOSITE_PRIOR): 0.9194,
    Run(Method.FULL): 0.9522,
    Run(Method.NO_FEEDBACK, split=Split.DEPENDENT): 0.9838,
    Run(Method.NO_PRIOR, split=Split.DEPENDENT): 0.9873,
    Run(Method.OPPOSITE_PRIOR, split=Split.DEPENDENT): 0.9773,
    Run(Method.FULL, split=Split.DEPENDENT): 0.9910,
}
IMAGE_METHODS = {"Lai et al., 2D images": 0.9261, "Liao et al., 2D images": 0.9711}  # text-dependent

# Deviations from a mean sum to zero, so the last two, printed without a sign, must be negative.
BY_SENTENCE = Groups(
    [f"{first + 1}-{first + 20}" for first in range(0, 140, 20)],
    [0.0067, -0.0048, 0.0024, 0.0038, -0.0017, -0.0060, -0.0004],
    0.0046,
)
BY_SPEAKER = Groups(
    [f"{first + 1}-{min(first + 10, 68)}" for first in range(0, 68, 10)],
    [-0.0385, 0.0293, -0.0096, 0.0738, 0.0187, -0.0465, -0.0272],
    0.0431,
)
