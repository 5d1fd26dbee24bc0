"""The built-in recipes, installed as boundcalc.recipes."""
