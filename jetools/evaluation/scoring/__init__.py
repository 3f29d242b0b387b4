"""From the measures of single items to scores with bootstrap intervals."""
