// Grafana publishes its dashboard schema as TypeScript types. A test type-checks each dashboard as `DashboardJson`.
import type { Dashboard, Panel, RowPanel } from "@grafana/schema/dist/esm/raw/dashboard/x/Dashboard_types.gen";
import type { Options as StatOptions } from "@grafana/schema/dist/esm/raw/composable/stat/panelcfg/x/StatPanelCfg_types.gen";
import type { Options as TimeSeriesOptions } from "@grafana/schema/dist/esm/raw/composable/timeseries/panelcfg/x/TimeSeriesPanelCfg_types.gen";

/** `T` with each string enum replaced by the string literals that it serializes to. */
type Json<T> = T extends string ? `${T}` : T extends object ? { [Key in keyof T]: Json<T[Key]> } : T;
type TypedPanel<Type, Options> = Omit<Panel, "type" | "options"> & { type: Type; options: Partial<Options> };
type AnyPanel = RowPanel | TypedPanel<"stat", StatOptions> | TypedPanel<"timeseries", TimeSeriesOptions>;

export type DashboardJson = Json<Omit<Dashboard, "panels"> & { panels: AnyPanel[] }>;
