//! The styles that all terminal output shares.

use anstyle::Style;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
