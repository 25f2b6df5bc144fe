"""Writes robot_arm.csv to standard output: where a two-joint arm's hand is, and the angles that put it there.

Most positions can be reached with the elbow bent either way, so the angles have two modes.
"""

import math
import random

UPPER_ARM, FOREARM, SENSOR_NOISE = 0.8, 0.5, 0.01


def main() -> None:
    generator = random.Random(1)
    print("x,y,shoulder,elbow")
    for _ in range(2000):
        shoulder, elbow = generator.uniform(-0.5, 2.0), generator.uniform(-2.4, 2.4)
        x = UPPER_ARM * math.cos(shoulder) + FOREARM * math.cos(shoulder + elbow) + generator.gauss(0, SENSOR_NOISE)
        y = UPPER_ARM * math.sin(shoulder) + FOREARM * math.sin(shoulder + elbow) + generator.gauss(0, SENSOR_NOISE)
        print(f"{x:.3f},{y:.3f},{shoulder:.3f},{elbow:.3f}")


if __name__ == "__main__":
    main()
