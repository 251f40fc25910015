"""Diagnostic tasks whose state is a vector of real numbers, drawn afresh for each episode."""

from __future__ import annotations

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from abreast._base.arguments import whole_number
from abreast.seals import _pictures
from abreast.seals._checks import number
from abreast.seals._pomdp import ResettableMDP
from abreast.seals._tabular import Index

Vector = NDArray[np.float32]

_LONGEST = 2**24
_PLOT_CELLS = 80  # along a side


class LargestSumEnv(ResettableMDP[Vector, Index]):
    """Tests many dimensions. In one step, answer 1 if the first half has the greater sum."""

    def __init__(self, length: int = 50, *, render_mode: str | None = None) -> None:
        super().__init__(render_mode)
        self._length = whole_number("length", length, 1, _LONGEST)
        self.state_space = spaces.Box(0, 1, (self._length,))
        self.action_space = spaces.Discrete(2)

    def initial_state(self) -> Vector:
        return self.np_random.random(self._length).astype(np.float32)

    def transition(self, state: Vector, action: Index) -> Vector:
        return np.array(state)

    def reward(self, state: Vector, action: Index, new_state: Vector) -> float:
        first, second = np.split(np.asarray(state), [self._length // 2])
        return float(action == int(first.sum() > second.sum()))

    def terminal(self, state: Vector, n_actions_taken: int) -> bool:
        return True

    def _picture(self) -> _pictures.Picture:
        return _pictures.bars(self.state)


class ParabolaEnv(ResettableMDP[Vector, Any]):
    """Tests continuous actions. As x advances, move y so that it follows a x² + b x + c.

    The state is (x, y, a, b, c), and the action is the change in y. A step costs the square of the
    error in the state that it leaves.
    """

    def __init__(
        self, x_step: float = 0.05, bounds: float = 5, *, render_mode: str | None = None
    ) -> None:
        super().__init__(render_mode)
        self._x_step = number("x_step", x_step)
        # An episode starts at y = c, which may be as far out as 1.
        self._bounds = number("bounds", bounds, 1, 1e9)
        high = np.array([self._bounds, self._bounds, 1, 1, 1], np.float32)
        self.state_space = spaces.Box(-high, high)
        self.action_space = spaces.Box(-2 * self._bounds, 2 * self._bounds, ())

    def initial_state(self) -> Vector:
        a, b, c = self.np_random.uniform(-1, 1, 3)
        return np.array([0, c, a, b, c], np.float32)

    def transition(self, state: Vector, action: Any) -> Vector:
        moved = np.array(state, np.float32)
        moved[:2] += np.array([self._x_step, action], np.float32)
        moved[:2] = moved[:2].clip(-self._bounds, self._bounds)
        return moved

    def reward(self, state: Vector, action: Any, new_state: Vector) -> float:
        x, y, a, b, c = state
        return -float((y - (a * x**2 + b * x + c)) ** 2)

    def terminal(self, state: Vector, n_actions_taken: int) -> bool:
        return False

    def _picture(self) -> _pictures.Picture:
        def cell(coordinate: Any) -> Any:
            return np.rint((coordinate / self._bounds + 1) / 2 * (_PLOT_CELLS - 1)).astype(int)

        along = np.linspace(-self._bounds, self._bounds, 8 * _PLOT_CELLS)
        curve = np.polyval(self.state[2:], along)
        inside = abs(curve) <= self._bounds
        plot = np.zeros((_PLOT_CELLS, _PLOT_CELLS))
        plot[cell(-curve[inside]), cell(along[inside])] = 1
        return _pictures.cells(plot, (cell(-self.state[1]), cell(self.state[0])))


class SortEnv(ResettableMDP[Vector, NDArray[np.int64]]):
    """Tests learning a rule. Sort the state by swaps: an action names two places.

    A step earns the change in the number of entries in their right place, and 1 more if all are.
    """

    def __init__(self, length: int = 4, *, render_mode: str | None = None) -> None:
        super().__init__(render_mode)
        self._length = whole_number("length", length, 1, _LONGEST)
        self.state_space = spaces.Box(0, 1, (self._length,))
        self.action_space = spaces.MultiDiscrete([self._length] * 2)

    def initial_state(self) -> Vector:
        return self.np_random.random(self._length).astype(np.float32)

    def transition(self, state: Vector, action: NDArray[np.int64]) -> Vector:
        one, other = action
        swapped = np.array(state)
        swapped[one], swapped[other] = state[other], state[one]
        return swapped

    def reward(self, state: Vector, action: NDArray[np.int64], new_state: Vector) -> float:
        before, after = (np.count_nonzero(row == np.sort(row)) for row in (state, new_state))
        return float(after - before + (after == self._length))

    def terminal(self, state: Vector, n_actions_taken: int) -> bool:
        return False

    def _picture(self) -> _pictures.Picture:
        return _pictures.bars(self.state)
