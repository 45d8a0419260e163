"""The conformance run: one set of cases, in every dialect, through every host."""

import pytest

pytest.register_assert_rewrite("conformance.checks", "conformance.chains")
