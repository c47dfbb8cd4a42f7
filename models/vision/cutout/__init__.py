"""From reference photos to views with mattes."""
