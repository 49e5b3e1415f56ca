"""How should the angle and the speed change, for a ball that the air slows to land on its target?"""

from micrograd_plus import Value

angle, speed, drag = Value(0.7), Value(22.0), Value(0.02)
GRAVITY, DT, TARGET = 9.81, 0.01, 30.0


def forward():
    vx = speed * angle.cos()
    vy = speed * angle.sin()
    x, y = 0.0, 0.0
    while True:
        pace = (vx * vx + vy * vy).sqrt()
        vx -= drag * pace * vx * DT
        vy -= (GRAVITY + drag * pace * vy) * DT
        x, y = x + vx * DT, y + vy * DT
        if y.data < 0:
            break
    miss = (x - TARGET) ** 2 + y**2
    return miss


if __name__ == "__main__":
    forward().backward()
