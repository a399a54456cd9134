"""One formula, read four ways: parsed, printed, evaluated exactly and evaluated in floats."""
